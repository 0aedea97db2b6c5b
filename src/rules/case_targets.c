/* Choosing the nodes that a fix changes, and changing them. */
#include "analysis/places.h"
#include "rules/case.h"

void pi_add_target(struct pi_case *job, struct pi_suspect *suspect, uint32_t node, double factor)
{
    job->analysis->is_out_of_memory |=
        !PI_PUSH(&suspect->targets, (struct pi_target){node, (float)factor});
    suspect->ns += job->nodes[node].work;
}

void pi_claim_target(struct pi_case *job, struct pi_suspect *suspect, uint32_t node, double factor)
{
    job->is_claimed[node] = true;
    pi_add_target(job, suspect, node, factor);
}

void pi_claim_rows(struct pi_case *job, struct pi_suspect *suspect,
                   double (*judge)(const struct pi_case *job, const struct pi_kernel_row *row))
{
    const struct pi_summary *summary = job->analysis->summary;
    double *factors = PI_NEW_ARRAY(double, summary->kernel_count);
    job->analysis->is_out_of_memory |= !factors;
    bool any = false;
    for (size_t i = 0; factors && i < summary->kernel_count; i++) {
        factors[i] = summary->kernels[i].kernel ? judge(job, &summary->kernels[i]) : -1;
        any |= factors[i] >= 0;
    }
    for (uint32_t node = 0; any && node < job->node_count; node++) {
        const struct pi_kernel_row *row = pi_row_of(job, node);
        if (row && !job->is_claimed[node] && factors[row - summary->kernels] >= 0)
            pi_claim_target(job, suspect, node, factors[row - summary->kernels]);
    }
    free(factors);
}

size_t pi_claim_host_work(struct pi_case *job, struct pi_suspect *suspect, enum pi_cause cause)
{
    size_t steps = 0;
    bool is_in_step = false;
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        if (node->kind == PI_NODE_STEP_END) {
            steps += is_in_step;
            is_in_step = false;
        } else if (node->kind == PI_NODE_HOST && node->part == cause && !job->is_claimed[i]) {
            pi_claim_target(job, suspect, i, 1);
            is_in_step = true;
        }
    }
    return steps;
}

const struct pi_kernel_row *pi_costliest_row(struct pi_case *job, const struct pi_suspect *suspect)
{
    const struct pi_kernel_row *costliest = NULL;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        const struct pi_kernel_row *row = pi_row_of(job, suspect->targets.items[i].node);
        if (row && (!costliest || row->total_ns > costliest->total_ns))
            costliest = row;
    }
    return costliest;
}

void pi_place_targets(struct pi_case *job, struct pi_suspect *suspect)
{
    struct pi_analysis *analysis = job->analysis;
    pi_context_times times = {PI_NEW_ARRAY(int64_t, analysis->contexts.count),
                              analysis->contexts.count, 0};
    analysis->is_out_of_memory |= !times.items;
    for (size_t i = 0; times.items && i < suspect->targets.count; i++) {
        uint32_t node = suspect->targets.items[i].node;
        double ns =
            job->nodes[node].work + (pi_is_activity(&job->nodes[node]) ? 0 : job->nodes[node].lead);
        times.items[pi_context_of(job, node)] +=
            (int64_t)pi_at_most(ns, 1e18 / (double)suspect->targets.count) + 1;
    }
    if (times.items)
        suspect->lead.place = pi_leading_site(analysis, &times, PI_ANY_CAUSE).place;
    const struct pi_activity *longest = NULL;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        uint32_t node = suspect->targets.items[i].node;
        const struct pi_activity *own =
            pi_is_activity(&job->nodes[node]) ? pi_activity_of(job, node) : NULL;
        if (own && own->operator_name &&
            (!longest || own->end - own->start > longest->end - longest->start))
            longest = own;
    }
    /* A launch call says nothing of where a kernel comes from; its own name says more. */
    const struct pi_kernel_row *row = pi_costliest_row(job, suspect);
    const char *call = suspect->lead.place.operator_name;
    if (row && row->kernel && !pi_matches(row->kernel, "^Memcpy|^Memset") &&
        (!call || pi_role_of(call, PI_SPAN_CALL).trait == PI_TRAIT_KERNEL_LAUNCH)) {
        suspect->lead.place.operator_name = NULL;
        suspect->lead.place.kernel = row->kernel;
    }
    if (longest) {
        suspect->lead.place.operator_name = pi_publish_name(analysis, longest->operator_name);
        suspect->lead.place.module = pi_publish_name(analysis, longest->module);
    }
    suspect->has_place = true;
    free(times.items);
}

void pi_unblock_copy(const struct pi_case *job, struct pi_edit *edit, uint32_t copy, double left)
{
    const uint32_t waits[] = {job->nodes[copy].flags & PI_NODE_BLOCKS ? copy + 1 : PI_NONE,
                              pi_wait_after_copy(job, copy)};
    for (size_t i = 0; i < PI_COUNT(waits); i++) {
        if (waits[i] != PI_NONE && job->nodes[waits[i]].kind == PI_NODE_WAIT) {
            edit->scales[waits[i]].is_cut = true;
            pi_scale_node(edit, waits[i], 1, left, 1);
        }
    }
}

void pi_scale_targets(const struct pi_suspect *suspect, struct pi_edit *edit, double work)
{
    for (size_t i = 0; i < suspect->targets.count; i++)
        pi_scale_node(edit, suspect->targets.items[i].node, 1, work, 1);
}

void pi_scale_kernel(const struct pi_case *job, struct pi_edit *edit, uint32_t node, double work,
                     double launch)
{
    pi_scale_node(edit, node, launch, work, launch);
    if (launch != 1 && job->nodes[node].kind == PI_NODE_ACTIVITY &&
        !(job->nodes[node].flags & PI_NODE_IN_GRAPH) && job->nodes[node - 1].kind == PI_NODE_LAUNCH)
        pi_scale_node(edit, node - 1, launch, launch, 1);
}
