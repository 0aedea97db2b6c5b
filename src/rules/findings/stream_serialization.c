#include "rules/case.h"

#define SHORTEST_KERNEL (20 * PI_US)

static bool leaves_room(const struct pi_case *job, uint32_t node)
{
    return pi_is_activity(&job->nodes[node]) && job->nodes[node].part == PI_PART_COMPUTE &&
           job->nodes[node].work >= SHORTEST_KERNEL && pi_activity_of(job, node)->size > 0 &&
           2 * pi_activity_of(job, node)->size <= job->processors;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        if (pi_is_activity(node) && node->flags & PI_NODE_IS_HELD &&
            !(node->flags & PI_NODE_IN_GRAPH) && leaves_room(job, i) &&
            leaves_room(job, node->other) &&
            pi_activity_of(job, i)->device == pi_activity_of(job, node->other)->device)
            pi_claim_target(job, suspect, i, 1);
    }
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "held-back kernel");
    suspect->lead.confidence = PI_CONFIDENCE_LOW;
    suspect->may_gain_nothing = true;
    suspect->lead.fix =
        job->stack & PI_USES_ROCM
            ? "export GPU_MAX_HW_QUEUES=8  # and keep work off the default stream"
            : "export CUDA_DEVICE_MAX_CONNECTIONS=32  # and keep work off the default stream\n# "
              "Megatron's tensor parallelism may need this to stay 1";
    pi_add_evidence(job, suspect,
                    "%s, taking %s: each waits for another stream, though no wait was asked for "
                    "and both fit on the GPU",
                    suspect->lead.subject, pi_time_per_step(job, suspect->ns).text);
}

/* Kernels that share a GPU slow each other. */
static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double slower[PI_LEVELS] = {1.6, 1.2, 1};
    (void)job;
    pi_scale_targets(suspect, edit, slower[level]);
    for (size_t i = 0; i < suspect->targets.count; i++)
        edit->scales[suspect->targets.items[i].node].is_cut = true;
}

const struct pi_rule pi_rule_stream_serialization = {
    .id = "stream-serialization",
    .title = "Let independent streams overlap",
    .bound = PI_BOUND_DEVICE,
    .sign = "A queued kernel starts only when another stream's ends, although no wait was "
            "recorded and each fills at most half of the GPU.",
    .look_alike = "Kernels that fill the GPU alone, and streams that wait for each other on "
                  "purpose.",
    .pricing = "The waits are cut, and the kernels take 160%, 120% or 100% as they share the "
               "GPU. The range starts at zero, since a wait may be unrecorded.",
    .remedy = "Use non-default streams, and allow more hardware queues.",
    .detect = detect,
    .edit = edit,
};
