#include "rules/case.h"

#define FEWEST_KERNELS 16

static const struct pi_advice advice[] = {
    {PI_USES_DEEPSPEED,
     "\"optimizer\": {\"type\": \"AdamW\", \"params\": {...}}  # DeepSpeed's fused one"},
    {PI_USES_TRAINER, "TrainingArguments(optim=\"adamw_torch_fused\")"},
    {0, NULL},
};

static const char *advise(struct pi_case *job, const char *range, bool zeroes)
{
    if (zeroes)
        return "optimizer.zero_grad(set_to_none=True)";
    const char *fix = pi_advise(job, advice);
    if (fix && strstr(range, "Adam"))
        return fix;
    static const char *const fused[] = {"AdamW", "Adam", "SGD"};
    for (size_t i = 0; i < PI_COUNT(fused); i++)
        if (strstr(range, pi_say(job, "#%s.step", fused[i])))
            return pi_say(job, "torch.optim.%s(model.parameters(), ..., fused=True)", fused[i]);
    return "optimizer.step = torch.compile(optimizer.step)  # or foreach=True, if it has that";
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    if (!pi_find_within(job, pi_matches, "^Optimizer.step#|^Optimizer.zero_grad#"))
        return;
    size_t zeroing = 0;
    const char *range = "";
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_kernel_row *row = job->is_within[i] ? pi_row_of(job, i) : NULL;
        if (!row || row->kind != PI_CLASS_ELEMENTWISE || job->nodes[i].flags & PI_NODE_IN_GRAPH)
            continue;
        pi_add_target(job, suspect, i, 1);
        const char *name = pi_name_of(job, i, PI_FIELD_RANGE);
        bool zeroes = pi_starts_with(name, "Optimizer.zero_grad");
        zeroing += zeroes;
        range = zeroes ? range : name;
    }
    size_t count = suspect->targets.count;
    if (count < FEWEST_KERNELS * job->graph.step_count) {
        suspect->targets.count = 0;
        return;
    }
    for (size_t i = 0; i < count; i++)
        job->is_claimed[suspect->targets.items[i].node] =
            job->is_claimed[suspect->targets.items[i].node - 1] = true;
    bool zeroes = 4 * zeroing > 3 * count;
    const char *fix = advise(job, range, zeroes);
    suspect->lead.title = zeroes ? "Drop gradients instead of zeroing them" : suspect->lead.title;
    suspect->lead.fix =
        !zeroes && zeroing > 0 ? pi_say(job, "%s\n%s", fix, advise(job, range, true)) : fix;
    suspect->lead.subject = pi_count_per_step(job, count, "optimizer kernel");
    pi_add_evidence(job, suspect, "%s, one for each parameter and operation, taking %s on the GPU",
                    suspect->lead.subject, pi_time_per_step(job, suspect->ns).text);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double work[PI_LEVELS] = {0.7, 0.4, 0.2};
    static const double launch[PI_LEVELS] = {0.35, 0.12, 0.03};
    for (size_t i = 0; i < suspect->targets.count; i++)
        pi_scale_kernel(job, edit, suspect->targets.items[i].node, work[level], launch[level]);
}

const struct pi_rule pi_rule_unfused_optimizer = {
    .id = "unfused-optimizer",
    .title = "Use a fused optimizer",
    .bound = PI_BOUND_HOST,
    .is_host = true,
    .sign = "Sixteen or more elementwise kernels a step under `Optimizer.step` or "
            "`zero_grad`.",
    .look_alike = "Optimizers that already run `multi_tensor_apply_kernel`.",
    .pricing = "The kernels shrink to 70%, 40% or 20%, as state is read once, and their launches"
               " to 35%, 12% or 3%.",
    .remedy = "Pass `fused=True` or `foreach=True`, and set gradients to `None`.",
    .detect = detect,
    .edit = edit,
};
