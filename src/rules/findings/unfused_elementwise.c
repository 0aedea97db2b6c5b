#include "rules/case.h"

#define SHORTEST_CHAIN 3
/* Longer chains have too many inputs and outputs to become one kernel. */
#define LONGEST_FUSED 6

static const struct pi_advice advice[] = {
    {PI_USES_VLLM | PI_USES_COMPILER,
     "# these run outside vLLM's compiled graph: wrap this code in torch.compile"},
    {PI_USES_VLLM, "vllm serve MODEL  # without --enforce-eager, so that it compiles"},
    {PI_USES_SGLANG, "python -m sglang.launch_server ... --enable-torch-compile"},
    {PI_USES_COMPILER, "# these run outside the compiled graph: TORCH_LOGS=graph_breaks says why"},
    {PI_USES_TRAINER, "TrainingArguments(torch_compile=True)  # rounding differs slightly"},
    {0, "model = torch.compile(model)  # rounding differs slightly"},
};

/* Only PyTorch's own generic kernels: a library's norm or activation is fused already. */
static bool is_fusable(const struct pi_kernel_row *row)
{
    bool is_light = row->kind == PI_CLASS_ELEMENTWISE || row->kind == PI_CLASS_REDUCTION ||
                    row->kind == PI_CLASS_COPY;
    return is_light && row->kernel &&
           pi_matches(row->kernel, "elementwise_kernel|reduce_kernel<|CatArrayBatchedCopy") &&
           !(row->operator_name &&
             pi_matches(row->operator_name, "_foreach_|record_param_comms|reducer"));
}

static const char *kind_of(const struct pi_case *job, uint32_t node)
{
    const struct pi_kernel_row *row = pi_row_of(job, node);
    return row->operator_name ? row->operator_name : row->kernel;
}

/* The targets from `first` on are one chain: keep them if it is long enough. */
static size_t close_chain(struct pi_case *job, struct pi_suspect *suspect, size_t first)
{
    size_t length = suspect->targets.count - first;
    /* One kernel over and over is a loop, whose rounds need not feed each other. */
    bool is_varied = false;
    for (size_t i = first + 1; i < suspect->targets.count; i++)
        is_varied |= kind_of(job, suspect->targets.items[i].node) !=
                     kind_of(job, suspect->targets.items[first].node);
    bool is_chain = is_varied && length >= SHORTEST_CHAIN;
    for (size_t i = first; i < suspect->targets.count; i++) {
        struct pi_target *target = &suspect->targets.items[i];
        target->factor = 1.0F / (float)pi_min_size(length, LONGEST_FUSED);
        job->is_claimed[target->node] = is_chain;
        suspect->ns -= is_chain ? 0 : job->nodes[target->node].work;
    }
    suspect->targets.count = is_chain ? suspect->targets.count : first;
    return is_chain;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    const struct pi_summary *summary = job->analysis->summary;
    bool *fusable = PI_NEW_ARRAY(bool, summary->kernel_count);
    job->analysis->is_out_of_memory |= !fusable;
    for (size_t i = 0; fusable && i < summary->kernel_count; i++)
        fusable[i] = is_fusable(&summary->kernels[i]);
    size_t chains = 0;
    size_t first = 0;
    uint32_t last = PI_NONE;
    for (uint32_t i = 0; fusable && i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        const struct pi_kernel_row *row = pi_row_of(job, i);
        bool joins = row && fusable[row - summary->kernels] && !job->is_claimed[i];
        if (node->kind == PI_NODE_LAUNCH || node->kind == PI_NODE_HOST)
            continue;
        if (!joins || node->previous != last) {
            chains += close_chain(job, suspect, first);
            first = suspect->targets.count;
        }
        if (joins)
            pi_add_target(job, suspect, i, 1);
        last = i;
    }
    free(fusable);
    if (chains == 0) {
        suspect->targets.count = 0;
        return;
    }
    suspect->lead.subject = pi_count_per_step(job, chains, "elementwise chain");
    /* Triton needs Volta. */
    suspect->lead.fix = job->generation > 0 && job->generation < 70
                            ? "function = torch.jit.script(function)  # for the chain's code"
                            : pi_advise(job, advice);
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    pi_add_evidence(job, suspect,
                    "%s of %zu kernels on average, each passing over memory, taking %s",
                    suspect->lead.subject, (suspect->targets.count + chains / 2) / chains,
                    pi_time_per_step(job, suspect->ns).text);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double gained[PI_LEVELS] = {0.35, 0.75, 1};
    for (size_t i = 0; i < suspect->targets.count; i++) {
        const struct pi_target *target = &suspect->targets.items[i];
        double left = 1 - (1 - target->factor) * gained[level];
        pi_scale_kernel(job, edit, target->node, left, left);
    }
}

const struct pi_rule pi_rule_unfused_elementwise = {
    .id = "unfused-elementwise",
    .title = "Fuse chains of elementwise kernels",
    .bound = PI_BOUND_DEVICE,
    .sign = "Three or more of PyTorch's elementwise, cast or reduce kernels follow each other"
            " on a stream.",
    .look_alike = "Kernels from a compiler or a library's fused norms, and single kernels between "
                  "products.",
    .pricing = "A chain of k kernels, at most 6, gains 35%, 75% or all of the way to 1/k of its "
               "time and of its launches.",
    .remedy = "Compile the model, or mend the graph breaks that leave these kernels outside.",
    .detect = detect,
    .edit = edit,
};
