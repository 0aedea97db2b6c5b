/* Edits of the graph: the profiler's cost taken off, and fixes put on. */
#include "rules/pricing.h"

/* Tracing a graph makes its launch several times as long. */
#define UNPROFILED_GRAPH_LAUNCH 0.15
#define FASTEST_HOST 0.1
#define FITTING_ROUNDS 10

PI_INLINE void scale_host_node(const struct pi_node *node, struct pi_scale *scale, float factor)
{
    bool runs_code = node->kind == PI_NODE_LAUNCH ||
                     (node->kind == PI_NODE_HOST && pi_is_ordinary_cause(node->part));
    /* An activity that starts before its launch returns keeps its place within that call. */
    scale->lead *= !pi_is_activity(node) || node->lead < 0 ? factor : 1;
    scale->work *= runs_code ? factor : 1;
}

void pi_scale_host(const struct pi_case *job, struct pi_edit *edit, double factor)
{
    for (uint32_t i = 0; factor != 1 && i < job->node_count; i++)
        scale_host_node(&job->nodes[i], &edit->scales[i], (float)factor);
}

/* In one pass, since a long profile's graph does not fit the caches. */
void pi_begin_edit(struct pi_case *job, double host_factor)
{
    if (host_factor == 1) {
        pi_replay_reset(&job->replay);
        return;
    }
    bool traces_loader =
        job->analysis->summary->coverage.frames > 0 && !(job->stack & PI_USES_WORKERS);
    float loader_factor = traces_loader ? (float)((1 + host_factor) / 2) : 1;
    float graph_factor = (float)pi_at_least(1 - (1 - host_factor) / (1 - PI_UNPROFILED_WITH_CALLS),
                                            UNPROFILED_GRAPH_LAUNCH);
    bool is_in_graph = false;
    for (uint32_t i = 0; i < job->node_count; i++) {
        const struct pi_node *node = &job->nodes[i];
        struct pi_scale scale = PI_UNCHANGED;
        scale_host_node(node, &scale, (float)host_factor);
        is_in_graph = pi_is_graph_launch(node) || (is_in_graph && node->kind == PI_NODE_ACTIVITY);
        if (pi_is_graph_launch(node))
            scale.work *= graph_factor;
        else if (is_in_graph && node->lead < 0)
            scale.lead *= graph_factor;
        else if (node->kind == PI_NODE_HOST && node->part == PI_CAUSE_PROFILER)
            scale.work = 0;
        else if (node->kind == PI_NODE_HOST && node->part == PI_CAUSE_INPUT)
            scale.work *= loader_factor;
        job->replay.edit.scales[i] = scale;
    }
    job->replay.edit.floor_ns = 0;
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
