#include "rules/case.h"

#define FEWEST_FREES_WITHOUT_STEPS 8

static bool is_free(const struct pi_case *job, uint32_t node)
{
    return job->nodes[node].kind >= PI_NODE_WAIT && job->nodes[node].kind <= PI_NODE_DRAIN &&
           pi_span_role(job->analysis, job->nodes[node].source).trait == PI_TRAIT_FREE;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    size_t frees = 0;
    size_t steps = 0;
    bool is_in_step = false;
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        frees += is_free(job, i);
        is_in_step |=
            is_free(job, i) || (node->kind == PI_NODE_HOST && node->part == PI_CAUSE_ALLOCATOR);
        steps += is_in_step && node->kind == PI_NODE_STEP_END;
        is_in_step &= node->kind != PI_NODE_STEP_END;
    }
    /* A cache that only grows, and only now and then, is warming up. */
    size_t step_count = job->graph.step_count;
    bool recurs = step_count > 1
                      ? (frees > 0 && steps > 0) || (steps > 2 && 4 * steps >= 3 * step_count)
                      : frees >= FEWEST_FREES_WITHOUT_STEPS;
    if (!recurs)
        return;
    pi_claim_host_work(job, suspect, PI_CAUSE_ALLOCATOR);
    for (uint32_t i = 0; i < job->node_count; i++)
        if (is_free(job, i))
            pi_claim_target(job, suspect, i, 1);
    struct pi_short_text time = pi_time_per_step(job, suspect->ns);
    suspect->lead.subject = pi_say(job, "driver allocations (%s)", time.text);
    pi_add_evidence(job, suspect, "allocating through the driver takes %s, with %s", time.text,
                    pi_count_per_step(job, frees, "free"));
    if (pi_find_within(job, pi_matches, "): empty_cache$|_cuda_emptyCache"))
        suspect->lead.fix = "# remove torch.cuda.empty_cache() from the loop";
    else
        suspect->lead.fix =
            pi_say(job, "export PYTORCH_%s_ALLOC_CONF=expandable_segments:True%s",
                   job->stack & PI_USES_ROCM ? "HIP" : "CUDA",
                   job->analysis->summary->coverage.has_stacks
                       ? ""
                       : "\n# and remove any torch.cuda.empty_cache() from the loop");
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[PI_LEVELS] = {0.3, 0.02, 0};
    (void)job;
    pi_scale_targets(suspect, edit, left[level]);
    for (size_t i = 0; i < suspect->targets.count; i++)
        edit->scales[suspect->targets.items[i].node].is_cut |= level != PI_LOW;
}

const struct pi_rule pi_rule_allocator_churn = {
    .id = "allocator-churn",
    .title = "Stop returning GPU memory to the driver",
    .bound = PI_BOUND_HOST,
    .is_host = true,
    .prices_stalls = true,
    .sign = "Steady steps free GPU memory through the driver, or most of them allocate. Each "
            "free also waits for the GPU.",
    .look_alike = "A cache that still grows during warm-up. The time inside a free is mostly the "
                  "GPU's own work.",
    .pricing = "The calls' own time shrinks to 30%, 2% or nothing, and frees stop waiting.",
    .remedy = "Remove `empty_cache()` from the loop, or let the allocator grow its segments.",
    .detect = detect,
    .edit = edit,
};
