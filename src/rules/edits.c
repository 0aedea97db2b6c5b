/* Edits of the graph: the profiler's cost taken off, and fixes put on. */
#include "rules/pricing.h"

/* Tracing a graph makes its launch several times as long. */
#define UNPROFILED_GRAPH_LAUNCH 0.15
#define FASTEST_HOST 0.1
#define FITTING_ROUNDS 10

/* Kernels that start before the call returns keep their place within it. */
static void scale_graph_launch(struct pi_case *job, uint32_t launch, double factor)
{
    pi_scale_node(&job->replay.edit, launch, 1, factor, 1);
    for (uint32_t i = launch + 1; i < job->node_count && job->nodes[i].kind == PI_NODE_ACTIVITY;
         i++)
        pi_scale_node(&job->replay.edit, i, job->nodes[i].lead < 0 ? factor : 1, 1, 1);
}

void pi_begin_edit(struct pi_case *job, double host_factor)
{
    struct pi_edit *edit = &job->replay.edit;
    pi_replay_reset(&job->replay);
    pi_scale_host(job, edit, host_factor);
    bool traces_loader =
        job->analysis->summary->coverage.frames > 0 && !(job->stack & PI_USES_WORKERS);
    double graph_factor = pi_at_least(1 - (1 - host_factor) / (1 - PI_UNPROFILED_WITH_CALLS),
                                      UNPROFILED_GRAPH_LAUNCH);
    for (uint32_t i = 0; host_factor != 1 && i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        if (pi_is_graph_launch(node))
            scale_graph_launch(job, i, graph_factor);
        if (node->kind == PI_NODE_HOST && node->part == PI_CAUSE_PROFILER)
            pi_scale_node(edit, i, 1, 0, 1);
        if (node->kind == PI_NODE_HOST && node->part == PI_CAUSE_INPUT && traces_loader)
            pi_scale_node(edit, i, 1, (1 + host_factor) / 2, 1);
    }
}

void pi_apply_fixes(struct pi_case *job, const struct pi_suspect *suspects, pi_rule_set fixes,
                    enum pi_level level)
{
    bool relieves_loader = false;
    for (size_t i = 0; i < PI_RULE_COUNT; i++) {
        if (fixes >> i & 1 && suspects[i].targets.count > 0) {
            pi_rules[i]->edit(job, &suspects[i], level, &job->replay.edit);
            relieves_loader |= pi_rules[i]->bound == PI_BOUND_INPUT;
        }
    }
    /* Workers that cannot keep up deliver no faster for a faster consumer. */
    if (job->is_limited_by_loader && !relieves_loader && level != PI_HIGH)
        pi_raise_floor(&job->replay.edit, job->baseline);
}

double pi_fit_host_factor(struct pi_case *job, double step_ns)
{
    double wanted = step_ns * (double)job->graph.step_count;
    double low = FASTEST_HOST;
    double high = 1;
    for (int round = 0; round < FITTING_ROUNDS && wanted < job->baseline; round++) {
        double middle = (low + high) / 2;
        pi_begin_edit(job, middle);
        *(pi_replay_run(&job->replay) > wanted ? &high : &low) = middle;
    }
    return high;
}
