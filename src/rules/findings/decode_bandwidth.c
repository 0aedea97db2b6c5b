#include "rules/case.h"

/* With fewer rows than this, a product's time is that of reading its weights. */
#define MOST_THIN_ROWS 64
#define SHORTEST_BOUND_KERNEL (8 * PI_US)

static const struct pi_advice advice[] = {
    {PI_USES_VLLM, "vllm serve MODEL --quantization fp8"},
    {PI_USES_SGLANG, "python -m sglang.launch_server ... --quantization fp8"},
    {0, "torchao.quantization.quantize_(model, Int8WeightOnlyConfig())"},
};

static bool is_quantised(const struct pi_kernel_row *row)
{
    return row->cost.precision == PI_FP8 ||
           pi_matches(row->kernel,
                      "e4m3|E4m3|e5m2|e2m1|E2m1|fp8|Fp8|FP8|_F8|f8_|fp4|int8|int4|s8s8|"
                      "i8i8|marlin|Marlin|machete|awq|gptq|nvjet_q");
}

static bool has_quantised_layers(const struct pi_summary *summary)
{
    for (size_t i = 0; i < summary->kernel_count; i++) {
        const struct pi_kernel_row *row = &summary->kernels[i];
        if (row->kind == PI_CLASS_GEMM && row->kernel && is_quantised(row))
            return true;
    }
    return false;
}

static double judge(const struct pi_case *job, const struct pi_kernel_row *row)
{
    if (row->kind != PI_CLASS_GEMM || is_quantised(row) ||
        row->total_ns < row->count * SHORTEST_BOUND_KERNEL)
        return -1;
    if (row->cost.m > 0)
        return row->cost.m <= MOST_THIN_ROWS && row->cost.k * row->cost.n >= 256 * 256 ? 1 : -1;
    return job->stack & (PI_USES_VLLM | PI_USES_SGLANG) || pi_matches(row->kernel, "gemv|wvSplitK")
               ? 1
               : -1;
}

/* Without shapes a server's products count as thin only in its decode steps of small batches. */
static void keep_decode_steps(struct pi_case *job, struct pi_suspect *suspect)
{
    const struct pi_summary *summary = job->analysis->summary;
    size_t kept = 0;
    uint32_t step = PI_NONE;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        uint32_t node = suspect->targets.items[i].node;
        step =
            pi_step_of_issue(job->analysis, job->analysis->issues[job->nodes[node].source], step);
        const struct pi_step *owner = step == PI_NONE ? NULL : &summary->steps[step];
        bool is_thin =
            pi_row_of(job, node)->cost.m > 0 ||
            pi_matches(pi_row_of(job, node)->kernel, "gemv|wvSplitK") ||
            (owner && owner->kind == PI_STEP_DECODE && owner->batch_size <= MOST_THIN_ROWS);
        if (is_thin)
            suspect->targets.items[kept++] = suspect->targets.items[i];
        job->is_claimed[node] = is_thin;
        suspect->ns -= is_thin ? 0 : job->nodes[node].work;
    }
    suspect->targets.count = kept;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    const char *source = job->analysis->summary->step_source;
    bool generates = job->stack & (PI_USES_VLLM | PI_USES_SGLANG) ||
                     job->analysis->anchors[PI_ANCHOR_TOKEN].count >= job->graph.step_count;
    if (!source || !generates || job->stack & PI_USES_BACKWARD)
        return;
    pi_claim_rows(job, suspect, judge);
    keep_decode_steps(job, suspect);
    if (suspect->targets.count == 0)
        return;
    bool lacks_fp8 = job->generation > 0 && job->generation < (job->stack & PI_USES_ROCM ? 94 : 80);
    suspect->lead.fix =
        pi_say(job, "%s\n# changes numerics; larger batches also share each read among more tokens",
               lacks_fp8 && job->stack & (PI_USES_VLLM | PI_USES_SGLANG)
                   ? "# serve a GPTQ or AWQ checkpoint of the model"
                   : pi_advise(job, advice));
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "thin matrix product");
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    if (has_quantised_layers(job->analysis->summary)) {
        suspect->lead.title = "Quantise the remaining layers";
        suspect->lead.confidence = PI_CONFIDENCE_LOW;
        suspect->lead.fix =
            "# the model is quantised, but not these layers, such as its output head: "
            "serve a checkpoint that quantises them too; changes numerics";
    }
    pi_add_evidence(job, suspect, "%s on unquantised weights, taking %s", suspect->lead.subject,
                    pi_time_per_step(job, suspect->ns).text);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[PI_LEVELS] = {0.9, 0.68, 0.5};
    (void)job;
    pi_scale_targets(suspect, edit, left[level]);
}

const struct pi_rule pi_rule_decode_bandwidth = {
    .id = "decode-bandwidth",
    .title = "Read fewer bytes of weights for each token",
    .bound = PI_BOUND_DEVICE,
    .sign = "Generating tokens spends its time in matrix products of at most 64 rows, which "
            "read all weights for each token.",
    .look_alike = "Weights that are already quantised, prefill steps, tiny products bound by "
                  "latency, and a server that waits for requests.",
    .pricing = "The products shrink to 90%, 68% or 50%, as 8-bit weights halve the bytes at some"
               " cost in unpacking.",
    .remedy = "Quantise the weights, or serve larger batches.",
    .detect = detect,
    .edit = edit,
};
