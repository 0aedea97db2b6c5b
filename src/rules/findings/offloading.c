#include "rules/case.h"

#define SMALLEST_TENSOR (1024 * 1024)

static const struct pi_advice advice[] = {
    {PI_USES_DEEPSPEED,
     "\"offload_optimizer\": {\"device\": \"none\"}, \"offload_param\": {\"device\": \"none\"}\n# "
     "in zero_optimization; needs the memory, or more GPUs to shard over"},
    {PI_USES_FSDP, "FSDP(model, cpu_offload=None)  # fully_shard: drop offload_policy\n# needs the "
                   "memory, or more GPUs to shard over"},
    {PI_USES_VLLM, "vllm serve MODEL --cpu-offload-gb 0  # needs the memory, or a quantised model"},
    {0, "# drop save_on_cpu() or the model's CPU offload, as far as memory allows"},
};

static bool is_large_transfer(const struct pi_case *job, uint32_t node)
{
    return (pi_is_upload(job, node) || pi_is_download(job, node)) &&
           (pi_activity_of(job, node)->size >= SMALLEST_TENSOR ||
            job->nodes[node].work > 100 * PI_US);
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    bool is_named = pi_find_within(job, pi_matches,
                                   "offload|Offload|pack_to_cpu|unpack_from_cpu|cpu_adam|CPUAdam");
    /* The backward pass has no input of its own, so what it uploads was put aside earlier. */
    double fetched = 0;
    double stored = 0;
    for (uint32_t i = 0; i < job->node_count; i++) {
        if (job->nodes[i].part != PI_PART_COPY || !is_large_transfer(job, i))
            continue;
        fetched += pi_is_upload(job, i) && pi_is_in_backward(job, i) ? job->nodes[i].work : 0;
        stored += pi_is_download(job, i) ? job->nodes[i].work : 0;
    }
    bool round_trips = fetched > 0 && stored > fetched / 4;
    for (uint32_t i = 0; (is_named || round_trips) && i < job->node_count; i++)
        if (job->nodes[i].part == PI_PART_COPY && is_large_transfer(job, i) &&
            ((is_named && job->is_within[i]) ||
             (round_trips && (pi_is_download(job, i) || pi_is_in_backward(job, i)))))
            pi_claim_target(job, suspect, i, 1);
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject =
        pi_count_per_step(job, suspect->targets.count, "offloading copy|offloading copies");
    suspect->lead.fix = pi_advise(job, advice);
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    pi_add_evidence(job, suspect, "%s: %s", suspect->lead.subject,
                    pi_time_per_step(job, suspect->ns).text);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[PI_LEVELS] = {0.5, 0, 0};
    for (size_t i = 0; i < suspect->targets.count; i++) {
        uint32_t node = suspect->targets.items[i].node;
        pi_scale_kernel(job, edit, node, left[level], left[level]);
        if (level != PI_LOW)
            pi_unblock_copy(job, edit, node, 0);
    }
}

const struct pi_rule pi_rule_offloading = {
    .id = "offloading",
    .title = "Keep offloaded tensors on the GPU",
    .bound = PI_BOUND_TRANSFER,
    .sign = "Large copies between host and GPU under code named for offloading, or downloads "
            "that the backward pass uploads again.",
    .look_alike = "Uploading each batch, and offloading that is hidden behind compute.",
    .pricing = "Half of the copies go, or all of them with their waits. The memory that this "
               "needs is not checked.",
    .remedy = "Offload less, as far as memory allows; `profileinsight memory` shows the peak.",
    .detect = detect,
    .edit = edit,
};
