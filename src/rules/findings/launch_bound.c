#include "rules/case.h"

/* Between two syncs, fewer launches than this are not worth a graph. */
#define SHORTEST_RUN 10

static const struct pi_advice advice[] = {
    {PI_USES_VLLM | PI_USES_GRAPHS, "vllm serve MODEL \\\n    --compilation-config "
                                    "'{\"cudagraph_mode\": \"FULL_AND_PIECEWISE\"}'\n# and "
                                    "raise max_cudagraph_capture_size to cover these batches"},
    {PI_USES_VLLM, "vllm serve MODEL  # without --enforce-eager\n# if it is off already, raise "
                   "max_cudagraph_capture_size to cover these batches"},
    {PI_USES_SGLANG | PI_USES_GRAPHS, "python -m sglang.launch_server ... --cuda-graph-max-bs 512"},
    {PI_USES_SGLANG, "python -m sglang.launch_server ...  # without --disable-cuda-graph"},
    {PI_USES_GRAPHS,
     "# capture this code in the graph too: torch.cuda.graph() around all of the step"},
    {PI_USES_TRAINER,
     "TrainingArguments(torch_compile=True, torch_compile_mode=\"reduce-overhead\")\n# needs fixed "
     "shapes; a larger batch also helps"},
    {0, "model = torch.compile(model, mode=\"reduce-overhead\")\n# needs fixed shapes; a larger "
        "batch also helps"},
};

/* A graph holds neither a wait for the GPU nor host work such as loading data. */
static bool ends_run(const struct pi_node *node)
{
    if (node->kind == PI_NODE_HOST)
        return node->part != PI_CAUSE_PROFILER && node->part != PI_CAUSE_LAUNCH &&
               node->part != PI_CAUSE_SYNC && node->work >= PI_MS;
    return node->kind >= PI_NODE_WAIT || node->flags & (PI_NODE_IN_GRAPH | PI_NODE_BLOCKS);
}

/* The time before a run's first launch is not the graph's to save. */
static size_t claim_run(struct pi_case *job, struct pi_suspect *suspect, uint32_t first,
                        uint32_t last)
{
    size_t launches = 0;
    for (uint32_t i = first + 1; i <= last; i++) {
        const struct pi_node *node = &job->nodes[i];
        bool is_overhead = node->kind == PI_NODE_HOST
                               ? pi_is_ordinary_cause(node->part)
                               : node->kind == PI_NODE_LAUNCH && node->part != PI_CAUSE_INPUT;
        if (!is_overhead || job->is_claimed[i])
            continue;
        pi_claim_target(job, suspect, i, 1);
        suspect->ns += node->lead;
        launches += node->kind == PI_NODE_LAUNCH;
    }
    return launches + 1;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    size_t launches = 0;
    size_t starved = 0;
    size_t activities = 0;
    size_t in_run = 0;
    uint32_t first = 0;
    uint32_t last = 0;
    double device_ns = 0;
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        if (ends_run(node)) {
            launches += in_run >= SHORTEST_RUN ? claim_run(job, suspect, first, last) : 0;
            in_run = 0;
        } else if (node->kind == PI_NODE_LAUNCH) {
            first = in_run++ == 0 ? i : first;
            last = i;
        } else if (node->kind == PI_NODE_ACTIVITY) {
            activities++;
            starved += (node->flags & PI_NODE_STARVED) != 0;
            device_ns += node->work;
        }
    }
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject = pi_count_per_step(job, launches, "launch|launches");
    bool lacks_compiler = job->generation > 0 && job->generation < 70;
    suspect->lead.fix = lacks_compiler
                            ? "model = torch.cuda.make_graphed_callables(model, (sample,))\n# "
                              "needs fixed shapes; a larger batch also helps"
                            : pi_advise(job, advice);
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    pi_add_evidence(
        job, suspect, "%s at %s of host time each, for %s on the GPU; %s find its queue empty",
        suspect->lead.subject, pi_format_duration((int64_t)(suspect->ns / (double)launches)).text,
        pi_format_duration((int64_t)(device_ns / (double)(activities ? activities : 1))).text,
        pi_format_percent(pi_share((int64_t)starved, (int64_t)activities)).text);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    /* A graph leaves the code around it, but jit takes in all of a function, and fuses it. */
    static const double lefts[2][PI_LEVELS] = {{0.55, 0.15, 0}, {0.4, 0.04, 0}};
    static const double gaps[PI_LEVELS] = {1, 0.5, 0};
    static const double fused[PI_LEVELS] = {1, 0.6, 0.15};
    bool jits = job->stack & PI_USES_JAX;
    bool merges = job->stack & PI_USES_OPENCL;
    double left = lefts[jits][level];
    for (size_t i = 0; i < suspect->targets.count; i++) {
        uint32_t node = suspect->targets.items[i].node;
        pi_scale_node(edit, node, left, left, 1);
        if (job->nodes[node].kind != PI_NODE_LAUNCH)
            continue;
        const struct pi_kernel_row *row = pi_row_of(job, node + 1);
        bool is_starved = job->nodes[node + 1].flags & PI_NODE_STARVED;
        bool fuses = jits && is_starved && row && row->kind == PI_CLASS_FUSED;
        /* Only the pause after such a launch is assumed; any other was measured, and stays, unless
         * the kernels are merged. */
        pi_scale_node(edit, node + 1, left, fuses ? fused[level] : 1,
                      is_starved || merges ? gaps[level] : 1);
    }
}

const struct pi_rule pi_rule_launch_bound = {
    .id = "launch-bound",
    .title = "Launch kernels as a graph",
    .bound = PI_BOUND_HOST,
    .is_host = true,
    .sign = "The GPU finishes kernels faster than the host launches them, in runs of ten or "
            "more without a sync.",
    .look_alike = "Short kernels that run back to back, and long launch calls under a full queue: "
                  "there the GPU is the limit. Profiling inflates this finding; `--step-time` "
                  "corrects for that.",
    .pricing = "Within each run, the host's time for operators and launches shrinks to 55%, 15% "
               "or nothing, and kernels that awaited their launch follow each other after 1, 0.5 "
               "or 0 µs. Loading data, syncs and other host work stay, since a graph cannot hold "
               "them. Under `jax.jit` 40%, 4% or nothing is left, and those kernels, if "
               "elementwise, fuse to 100%, 60% or 15%. OpenCL's kernels are merged, so all pauses "
               "between them shrink to 100%, 50% or nothing.",
    .remedy = "Capture the step in a CUDA or HIP graph, or give each kernel more work.",
    .detect = detect,
    .edit = edit,
};
