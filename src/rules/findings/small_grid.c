#include "rules/case.h"

#define SHORTEST_KERNEL (50 * PI_US)
#define NEIGHBOURS 8

/* Another stream may be using the processors that this kernel leaves. */
static bool shares_device(const struct pi_case *job, uint32_t node)
{
    const struct pi_profile *profile = job->analysis->profile;
    size_t index = job->nodes[node].source;
    const struct pi_activity *own = &profile->activities.items[index];
    for (size_t i = index - pi_min_size(index, NEIGHBOURS);
         i <= index + NEIGHBOURS && i < profile->activities.count; i++) {
        const struct pi_activity *other = &profile->activities.items[i];
        if (i != index && other->device == own->device && other->kind == PI_ACTIVITY_KERNEL &&
            10 * (pi_min(own->end, other->end) - pi_max(own->start, other->start)) >
                own->end - own->start)
            return true;
    }
    return false;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    double blocks = 0;
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        if (node->work < SHORTEST_KERNEL || node->part != PI_PART_COMPUTE || job->is_claimed[i] ||
            !pi_row_of(job, i))
            continue;
        int64_t grid = pi_activity_of(job, i)->size;
        if (grid == 0 || 2 * grid > job->processors || shares_device(job, i))
            continue;
        pi_claim_target(job, suspect, i, (double)grid / job->processors);
        blocks += (double)grid * node->work;
    }
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "small-grid kernel");
    suspect->lead.confidence = PI_CONFIDENCE_LOW;
    suspect->lead.fix = "y = torch.vmap(f)(torch.stack(inputs))  # one call in place of a loop\n# "
                        "or raise the batch size";
    pi_add_evidence(job, suspect, "%s, taking %s, with %.0f blocks on average for %d processors",
                    suspect->lead.subject, pi_time_per_step(job, suspect->ns).text,
                    blocks / suspect->ns, job->processors);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double gained[PI_LEVELS] = {0.1, 0.5, 1};
    (void)job;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        const struct pi_target *target = &suspect->targets.items[i];
        pi_scale_node(edit, target->node, 1, 1 - (1 - target->factor) * gained[level], 1);
    }
}

const struct pi_rule pi_rule_small_grid = {
    .id = "small-grid",
    .title = "Give small kernels more work at once",
    .bound = PI_BOUND_DEVICE,
    .sign = "A kernel of 50 µs or more has blocks for at most half of the GPU's processors, "
            "and runs alone.",
    .look_alike = "Collectives, and kernels that share the GPU with other streams.",
    .pricing = "For the same work, the kernels gain 10%, 50% or all of the share of processors "
               "that they leave idle.",
    .remedy = "Batch the calls, or raise the batch size.",
    .detect = detect,
    .edit = edit,
};
