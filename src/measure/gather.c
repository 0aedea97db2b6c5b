/* Copying the threads' live trees into a table of results, while they run on. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "measure/results.h"
#include "measure/stream.h"
#include "measure/ticks.h"

#define OUTSIDE "(outside regions)"

struct gathering {
    struct pi_results *part; /* One thread's tree. */
    int thread;
    int64_t now; /* Ticks. */
    double seconds_per_tick;
    PI_VECTOR(uint32_t) lines; /* By a node's index. */
};

/* PI_NONE for the root, and for a node that was made after the walk had passed. */
static uint32_t line_of(const struct gathering *gathering, const struct pi_node *node)
{
    return node->index < gathering->lines.count ? gathering->lines.items[node->index] : PI_NONE;
}

static void add_to_cell(struct pi_results *part, uint32_t line, uint32_t metric,
                        const struct pi_moments *moments)
{
    struct pi_cell *cell = moments->count ? pi_results_add_cell(part, line, metric) : NULL;
    if (!cell) {
        part->losses.dropped_values += moments->count;
        return;
    }
    pi_moments_merge(&cell->moments, moments);
    cell->self = cell->total = cell->moments.sum;
}

static void add_wall_time(struct gathering *gathering, uint32_t line, struct pi_moments ticks)
{
    pi_moments_scale(&ticks, gathering->seconds_per_tick);
    gathering->part->lines.items[line].row.count += ticks.count;
    add_to_cell(gathering->part, line, PI_WALL_METRIC, &ticks);
}

static void add_open_call(void *context, const struct pi_node *node, int64_t since)
{
    struct gathering *gathering = context;
    uint32_t line = line_of(gathering, node);
    if (line == PI_NONE || since > gathering->now)
        return;
    gathering->part->lines.items[line].row.open_count++;
    add_wall_time(gathering, line, pi_moments_of((double)(gathering->now - since)));
}

static bool names_component(const char *name)
{
    const struct pi_component *component = NULL;
    for (size_t i = 0; (component = pi_component_at(i)); i++)
        if (strcmp(component->name, name) == 0 ||
            (component->alias && strcmp(component->alias, name) == 0))
            return true;
    return false;
}

static void add_counter(struct gathering *gathering, const struct pi_node *node, uint32_t line)
{
    struct pi_results *part = gathering->part;
    struct pi_metric metric = pi_counter_metric(node->name);
    char renamed[96];
    if (names_component(node->name)) {
        snprintf(renamed, sizeof renamed, "%.80s_counter", node->name);
        metric.name = renamed;
    }
    if (line == PI_NONE)
        line = pi_results_add_line(part, PI_NONE, OUTSIDE, PI_REGION_NESTED, gathering->thread);
    struct pi_tally tally = pi_tally_copy(&node->tally);
    if (tally.moments.count > 0)
        add_to_cell(part, line, pi_results_add_metric(part, &metric), &tally.moments);
}

static void add_probes(struct pi_results *part, const struct pi_probe *probe, uint32_t line)
{
    /* The newest comes first, and the metrics should keep the order in which they were chosen. */
    const struct pi_probe *by_id[PI_MOST_COMPONENTS] = {0};
    for (; probe; probe = probe->next)
        by_id[probe->component] = probe;
    for (size_t id = 0; id < PI_MOST_COMPONENTS; id++) {
        if (!by_id[id])
            continue;
        struct pi_metric metric = pi_metric_of(pi_chosen_component(id));
        struct pi_tally tally = pi_tally_copy(&by_id[id]->tally);
        add_to_cell(part, line, pi_results_add_metric(part, &metric), &tally.moments);
    }
}

static void add_node(struct gathering *gathering, struct pi_node *node)
{
    struct pi_results *part = gathering->part;
    uint32_t parent = node->parent ? line_of(gathering, node->parent) : PI_NONE;
    uint32_t line = PI_NONE;
    if (node->parent && node->kind <= PI_NODE_STEP)
        line = pi_results_add_line(part, parent, node->name, (enum pi_region_kind)node->kind,
                                   gathering->thread);
    if (node->kind == PI_NODE_COUNTER)
        add_counter(gathering, node, parent);
    part->has_failed |= !PI_PUSH(&gathering->lines, line);
    if (line == PI_NONE || part->has_failed)
        return;
    /* Before the calls are counted, so that no component has more values than there are calls. */
    struct pi_probe *probes = PI_LOAD(node->probes);
    if (probes)
        add_probes(part, probes, line);
    struct pi_tally tally = pi_tally_copy(&node->tally);
    part->lines.items[line].row.thread_count = PI_LOAD(node->tenant_count);
    add_wall_time(gathering, line, tally.moments);
    if (tally.open_since)
        add_open_call(gathering, node, tally.open_since);
}

static void pass_counters_up(struct pi_results *part, uint32_t index)
{
    uint32_t parent = part->lines.items[index].parent;
    for (uint32_t i = part->lines.items[index].first_cell; i != PI_NONE;) {
        struct pi_cell from = part->cells.items[i];
        struct pi_cell *to = part->metrics.items[from.metric].is_counter
                                 ? pi_results_add_cell(part, parent, from.metric)
                                 : NULL;
        if (to) {
            pi_moments_merge(&to->moments, &from.moments);
            to->total += from.total;
        }
        i = from.next;
    }
}

/* A component's self is known only if it has a value for every call of both. */
static void subtract_components(struct pi_results *part, uint32_t index)
{
    const struct pi_line *line = &part->lines.items[index];
    const struct pi_line *parent = &part->lines.items[line->parent];
    for (uint32_t i = parent->first_cell; i != PI_NONE; i = part->cells.items[i].next) {
        struct pi_cell *outer = &part->cells.items[i];
        if (outer->metric == PI_WALL_METRIC || part->metrics.items[outer->metric].is_counter)
            continue;
        const struct pi_cell *inner = pi_results_cell(part, index, outer->metric);
        bool is_known = inner && inner->moments.count == line->row.count &&
                        outer->moments.count == parent->row.count;
        outer->self = is_known ? outer->self - inner->total : NAN;
    }
}

/* From the last line back, so that each is finished before its parent. */
static void relate_to_parents(struct pi_results *part)
{
    double *inside = PI_NEW_ARRAY(double, part->lines.count); /* Seconds in nested regions. */
    part->has_failed |= !inside;
    for (uint32_t i = (uint32_t)part->lines.count; inside && i-- > 0;) {
        const struct pi_line *line = &part->lines.items[i];
        struct pi_cell *wall = pi_results_cell(part, i, PI_WALL_METRIC);
        double covered = pi_at_least(wall ? wall->total : 0, inside[i]);
        if (wall)
            wall->self = covered - inside[i];
        if (line->parent == PI_NONE || line->row.kind != PI_REGION_NESTED)
            continue;
        inside[line->parent] += covered;
        if (wall || covered > 0)
            subtract_components(part, i);
        pass_counters_up(part, i);
    }
    free(inside);
}

static void add_thread(struct pi_results *results, struct pi_thread *thread, double tick)
{
    struct gathering gathering = {
        .part = pi_results_create(0),
        .thread = thread->number,
        .now = pi_ticks(),
        .seconds_per_tick = tick,
    };
    struct pi_results *part = gathering.part;
    if (!part) {
        results->has_failed = true;
        return;
    }
    for (struct pi_node *node = thread->root; node && !part->has_failed;
         node = PI_LOAD(node->next_made))
        add_node(&gathering, node);
    if (!part->has_failed)
        pi_visit_open_spans(thread, add_open_call, &gathering);
    relate_to_parents(part);
    part->thread_count = PI_LOAD(thread->tenant);
    pi_results_add_part(results, part);
    pi_results_destroy(part);
    free(gathering.lines.items);
}

static struct pi_error *take(struct pi_results *results)
{
    struct pi_thread *thread = pi_first_thread();
    double tick = thread ? pi_seconds_per_tick() : 0;
    results->identity = pi_identify();
    results->process_count = 1;
    results->losses = (struct pi_losses){
        .dropped_regions = PI_LOAD(pi_toolkit.losses.dropped_regions),
        .dropped_calls = PI_LOAD(pi_toolkit.losses.dropped_calls),
        .dropped_values = PI_LOAD(pi_toolkit.losses.dropped_values),
        .unbalanced = PI_LOAD(pi_toolkit.losses.unbalanced),
    };
    for (; thread; thread = PI_LOAD(thread->next))
        add_thread(results, thread, tick);
    for (size_t i = 0; pi_unavailable_at(i); i++)
        pi_results_add_unavailable(results, pi_unavailable_at(i));
    return pi_results_order(results);
}

struct pi_error *pi_results_take(unsigned flags, struct pi_results **out)
{
    *out = NULL;
    if (flags & ~(unsigned)(PI_RESULTS_FLAT | PI_RESULTS_BY_THREAD))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "a flag for results is not known");
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    struct pi_results *results = pi_results_create(flags);
    struct pi_error *error = results ? take(results) : pi_error_no_memory();
    if (error)
        pi_results_destroy(results);
    else
        *out = results;
    pi_shelter_leave(&shelter);
    return error;
}
