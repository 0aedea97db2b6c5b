#include "rules/case.h"

static double judge(const struct pi_case *job, const struct pi_kernel_row *row)
{
    (void)job;
    return pi_matches(row->kernel, "nchwToNhwc|nhwcToNchw|^batched_transpose") ? 1 : -1;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    pi_claim_rows(job, suspect, judge);
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "layout conversion");
    suspect->lead.fix =
        pi_say(job,
               "model = model.to(memory_format=torch.channels_last)\n"
               "images = images.to(memory_format=torch.channels_last)%s",
               job->stack & PI_USES_ROCM ? "\n# run with PYTORCH_MIOPEN_SUGGEST_NHWC=1" : "");
    pi_add_evidence(job, suspect, "%s around convolutions, taking %s", suspect->lead.subject,
                    pi_time_per_step(job, suspect->ns).text);
}

/* The convolution's operator stays, so most of the host's time does. */
static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double work[PI_LEVELS] = {0.5, 0.05, 0};
    static const double launch[PI_LEVELS] = {1, 0.8, 0.5};
    for (size_t i = 0; i < suspect->targets.count; i++)
        pi_scale_kernel(job, edit, suspect->targets.items[i].node, work[level], launch[level]);
}

const struct pi_rule pi_rule_layout_conversion = {
    .id = "layout-conversion",
    .title = "Keep images in channels-last layout",
    .bound = PI_BOUND_DEVICE,
    .sign = "cuDNN or MIOpen converts tensors between NCHW and NHWC around convolutions.",
    .look_alike = "Conversions tried during the first step's search, and ordinary copies.",
    .pricing = "The conversions shrink to 50%, 5% or nothing. Other operators may also run "
               "faster or slower in the new layout, which is not priced.",
    .remedy = "Put the model and its input in `channels_last`.",
    .detect = detect,
    .edit = edit,
};
