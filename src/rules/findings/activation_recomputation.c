#include "rules/case.h"

static const struct pi_advice advice[] = {
    {PI_USES_TRAINER, "TrainingArguments(gradient_checkpointing=False)  # needs the memory"},
    {PI_USES_TRANSFORMERS, "model.gradient_checkpointing_disable()  # needs the memory"},
    {0, "x = block(x)  # in place of checkpoint(block, x), as far as memory allows"},
};

/* Operators that no gradient formula calls. */
static bool is_forward_only(const char *name)
{
    return pi_matches(name, "^aten::linear$|^aten::conv1d$|^aten::conv2d$|^aten::conv3d$|^aten::"
                            "layer_norm$|^aten::batch_norm$|"
                            "^aten::group_norm$|^aten::rms_norm$|^aten::scaled_dot_product_"
                            "attention$|^aten::gelu$|^aten::silu$|^aten::relu$|^aten::relu_$|"
                            "^aten::dropout$|^aten::softmax$|^aten::addmm$|^aten::native_layer_"
                            "norm$|^aten::_flash_attention_forward$");
}

/* Whether a backward node runs the call through an operator that is marked in `is_forward`. */
static bool is_recomputed(const struct pi_case *job, const bool *is_forward, uint32_t span)
{
    const struct pi_spans *spans = &job->analysis->profile->spans;
    bool has_forward = false;
    for (int depth = 0; span != PI_NONE && depth < PI_DEEPEST_CLIMB;
         span = spans->parent[span], depth++) {
        if (pi_span_role(job->analysis, span).trait == PI_TRAIT_BACKWARD)
            return has_forward &&
                   !strstr(pi_profile_text(job->analysis->profile, spans->name[span]),
                           "CompiledFunction");
        has_forward |= is_forward[spans->name[span]];
    }
    return false;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    const struct pi_analysis *analysis = job->analysis;
    if (!(job->stack & PI_USES_BACKWARD))
        return;
    bool *is_forward = PI_NEW_ARRAY(bool, analysis->surveyed_names);
    job->analysis->is_out_of_memory |= !is_forward;
    for (uint32_t name = 0; is_forward && name < analysis->surveyed_names; name++) {
        const char *text = pi_profile_text(analysis->profile, name);
        is_forward[name] = pi_is_span_name(analysis, name) &&
                           (is_forward_only(text) || pi_matches(text, "): recompute_fn$"));
    }
    for (uint32_t i = 0; is_forward && i < job->node_count; i++)
        if (job->nodes[i].kind == PI_NODE_ACTIVITY && job->nodes[i].part == PI_PART_COMPUTE &&
            is_recomputed(job, is_forward, pi_call_of(job, i)))
            pi_add_target(job, suspect, i, 1);
    free(is_forward);
    if (suspect->targets.count == 0)
        return;
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "recomputed kernel");
    suspect->lead.fix = pi_advise(job, advice);
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    pi_add_evidence(job, suspect, "the backward pass runs forward operators again: %s, taking %s",
                    suspect->lead.subject, pi_time_per_step(job, suspect->ns).text);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[PI_LEVELS] = {0.5, 0, 0};
    for (size_t i = 0; i < suspect->targets.count; i++)
        pi_scale_kernel(job, edit, suspect->targets.items[i].node, left[level], left[level]);
}

const struct pi_rule pi_rule_activation_recomputation = {
    .id = "activation-recomputation",
    .title = "Recompute fewer activations",
    .bound = PI_BOUND_DEVICE,
    .sign = "The backward pass runs operators that only forward passes use, as activation "
            "checkpointing does.",
    .look_alike = "The matrix products and elementwise work of gradient formulas, and compiled "
                  "backward graphs.",
    .pricing = "Half of the recomputed kernels go, or all of them, with their launches. The "
               "memory that this needs is not checked.",
    .remedy = "Checkpoint fewer layers, as far as memory allows; `profileinsight memory` shows "
              "the peak.",
    .detect = detect,
    .edit = edit,
};
