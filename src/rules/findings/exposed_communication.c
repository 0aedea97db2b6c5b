#include "rules/case.h"

static const struct pi_advice advice[] = {
    {PI_USES_VLLM, "vllm serve MODEL --tensor-parallel-size 4 --data-parallel-size 2\n"
                   "# half as wide as now, if the model fits on that many GPUs"},
    {PI_USES_SGLANG, "python -m sglang.launch_server ... --tp 4 --dp 2\n"
                     "# half as wide as now, if the model fits on that many GPUs"},
    {PI_USES_DEEPSPEED, "\"zero_optimization\": {\"overlap_comm\": true, \"reduce_bucket_size\": "
                        "5e8}\n# and raise gradient_accumulation_steps"},
    {PI_USES_FSDP, "FSDP(model, sharding_strategy=ShardingStrategy.HYBRID_SHARD,\n    "
                   "forward_prefetch=True)  # shards within a node; needs more memory"},
    {PI_USES_TRAINER,
     "TrainingArguments(gradient_accumulation_steps=2)  # or double yours; doubles the batch"},
    {PI_USES_LIGHTNING, "Trainer(accumulate_grad_batches=2)  # or double yours; doubles the batch"},
    {0, "# communicate less often: a larger batch on each GPU, or twice as many\n# micro-batches, "
        "all but the last under no_sync(); both change the batch size"},
};

static double judge(const struct pi_case *job, const struct pi_kernel_row *row)
{
    (void)job;
    return row->kind == PI_CLASS_COLLECTIVE ? 1 : -1;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    const struct pi_summary *summary = job->analysis->summary;
    pi_claim_rows(job, suspect, judge);
    const struct pi_kernel_row *row = pi_costliest_row(job, suspect);
    if (!row)
        return;
    int64_t exposed = 0;
    for (size_t i = 0; i < summary->track_count; i++)
        pi_accumulate(&exposed, summary->tracks[i].usage.ns[PI_PART_COMMUNICATION]);
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "collective");
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    pi_add_evidence(
        job, suspect, "%s, taking %s, of which %s run beside no compute", suspect->lead.subject,
        pi_time_per_step(job, suspect->ns).text,
        pi_format_percent(pi_at_most((double)exposed / pi_at_least(suspect->ns, 1), 1)).text);
    bool reduces_fp32 =
        pi_matches(row->kernel, "AllReduce") && pi_matches(row->kernel, "_f32|_float");
    bool is_plain_ddp =
        (job->stack & (PI_USES_DDP | PI_USES_FSDP | PI_USES_DEEPSPEED)) == PI_USES_DDP;
    if (reduces_fp32 && is_plain_ddp)
        suspect->lead.fix =
            pi_say(job,
                   "from torch.distributed.algorithms.ddp_comm_hooks import default_hooks\n"
                   "%sdefault_hooks.%s_compress_hook)\n# halves the bytes; changes numerics",
                   job->stack & PI_USES_LIGHTNING ? "DDPStrategy(ddp_comm_hook="
                                                  : "model.register_comm_hook(None, ",
                   pi_has_bfloat16(job) ? "bf16" : "fp16");
    else if (pi_matches(row->kernel, "SendRecv|dispatch|combine"))
        suspect->lead.fix =
            "work = dist.all_to_all_single(out, x, async_op=True)  # or isend, irecv\n# run "
            "independent work, such as the next micro-batch, before work.wait()";
    else
        suspect->lead.fix = pi_advise(job, advice);
}

/* Short collectives are bound by latency, which fewer bytes do not cut. */
static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[PI_LEVELS] = {0.85, 0.55, 0.35};
    static const double latency = 20 * PI_US;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        uint32_t node = suspect->targets.items[i].node;
        double fixed = pi_at_most(latency / pi_at_least(job->nodes[node].work, 1), 1);
        pi_scale_node(edit, node, 1, fixed + (1 - fixed) * left[level], 1);
    }
}

const struct pi_rule pi_rule_exposed_communication = {
    .id = "exposed-communication",
    .title = "Shrink or overlap communication",
    .bound = PI_BOUND_COMMUNICATION,
    .may_await_rank = true,
    .sign = "Collectives run while no compute does, and the next kernels wait for them.",
    .look_alike = "Collectives that are hidden behind compute. Waiting for a late rank looks the "
                  "same from one rank, so the range starts at zero unless all ranks are given; then"
                  " the rank that waits least sets the figure.",
    .pricing = "Beyond 20 µs of latency, the collectives shrink to 85%, 55% or 35%: about what "
               "halving the bytes or the frequency gives.",
    .remedy = "Send 16-bit gradients, communicate less often, or overlap it with independent "
              "work.",
    .detect = detect,
    .edit = edit,
};
