#include "rules/case.h"

static const struct pi_advice advice[] = {
    {PI_USES_LIGHTNING, "Trainer(accumulate_grad_batches=4)  # in place of accumulating by hand"},
    {PI_USES_FSDP,
     "with model.no_sync(): loss.backward()  # all but the last micro-batch\n# fully_shard: "
     "set_requires_gradient_sync(False); keeps whole gradients in memory"},
    {0, "with model.no_sync():  # all but the last micro-batch\n    model(batch).loss.backward()"},
};

static bool is_gradient_sync(const struct pi_case *job, uint32_t node)
{
    const struct pi_kernel_row *row = pi_row_of(job, node);
    return row && row->kind == PI_CLASS_COLLECTIVE && row->kernel &&
           !pi_matches(row->kernel, "AllGather|SendRecv|Broadcast") &&
           !pi_matches(pi_name_of(job, node, PI_FIELD_RANGE), "gather|all_to_all|broadcast");
}

/* A backward pass's reductions are redundant once another pass reduces before the optimizer runs.
 */
static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    if (!(job->stack & PI_USES_BACKWARD) || !pi_find_within(job, pi_matches, "^Optimizer.step#"))
        return;
    size_t confirmed = 0;  /* Targets up to here are redundant. */
    size_t superseded = 0; /* Those up to here have had a forward pass after them. */
    size_t in_backward = 0;
    size_t in_forward = 0;
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_kernel_row *row = pi_row_of(job, i);
        if (job->is_within[i]) {
            suspect->targets.count = superseded = confirmed;
        } else if (is_gradient_sync(job, i)) {
            bool is_backward = pi_is_in_backward(job, i);
            in_backward += is_backward;
            in_forward += !is_backward;
            confirmed = is_backward ? superseded : confirmed;
            if (is_backward)
                pi_add_target(job, suspect, i, 1);
        } else if (row && superseded < suspect->targets.count &&
                   (row->kind == PI_CLASS_GEMM || row->kind == PI_CLASS_CONVOLUTION) &&
                   !pi_is_in_backward(job, i)) {
            superseded = suspect->targets.count;
        }
    }
    /* Tensor parallelism reduces activations, as often forward as backward, and cannot skip any. */
    suspect->targets.count = 2 * in_forward > in_backward ? 0 : confirmed;
    suspect->ns = 0;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        job->is_claimed[suspect->targets.items[i].node] = true;
        suspect->ns += job->nodes[suspect->targets.items[i].node].work;
    }
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject =
        pi_count_per_step(job, suspect->targets.count, "early gradient reduction");
    suspect->lead.fix = pi_advise(job, advice);
    pi_add_evidence(job, suspect, "%s, taking %s, for gradients that a later micro-batch adds to",
                    suspect->lead.subject, pi_time_per_step(job, suspect->ns).text);
}

/* Waiting for a late rank moves to the last micro-batch. */
static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[PI_LEVELS] = {0.4, 0.05, 0};
    for (size_t i = 0; i < suspect->targets.count; i++)
        pi_scale_kernel(job, edit, suspect->targets.items[i].node, left[level], left[level]);
}

const struct pi_rule pi_rule_redundant_gradient_sync = {
    .id = "redundant-gradient-sync",
    .title = "Reduce gradients only on the last micro-batch",
    .bound = PI_BOUND_COMMUNICATION,
    .sign = "Two or more backward passes each reduce gradients before one optimizer step.",
    .look_alike = "Tensor parallelism, which reduces in the forward pass too, and accumulation "
                  "under `no_sync()`.",
    .pricing = "All but the last pass's reductions shrink to 40%, 5% or nothing; what stays is "
               "the wait for late ranks.",
    .remedy = "Accumulate under `no_sync()`.",
    .detect = detect,
    .edit = edit,
};
