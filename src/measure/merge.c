/* Adding one table of results to another. */
#include "measure/results.h"

/* A line whose calls all began in a pause is kept only as the path to one that has calls. */
static void mark_used(const struct pi_results *part, bool keeps_paths, uint32_t *targets)
{
    for (size_t i = part->lines.count; i-- > 0;) {
        const struct pi_line *line = &part->lines.items[i];
        targets[i] |= line->row.count > 0 || line->first_cell != PI_NONE;
        if (keeps_paths && line->parent != PI_NONE)
            targets[line->parent] |= targets[i];
    }
}

/* Whether a call of the same region further out already includes this line's share. */
static bool is_recursive(const struct pi_results *part, const uint32_t *targets, uint32_t index,
                         uint32_t metric)
{
    for (uint32_t i = index; (i = part->lines.items[i].parent) != PI_NONE;)
        if (targets[i] == targets[index] && pi_results_cell(part, i, metric))
            return true;
    return false;
}

static void add_counts(struct pi_results *total, struct pi_line *target,
                       const struct pi_region_row *row)
{
    target->row.count += row->count;
    target->row.open_count += row->open_count;
    /* In a flat table the same threads come by many paths. */
    if (target->last_part != total->part_count)
        target->last_part_threads = 0;
    target->last_part = total->part_count;
    if (row->count > 0 && row->thread_count > target->last_part_threads) {
        target->row.thread_count += row->thread_count - target->last_part_threads;
        target->last_part_threads = row->thread_count;
    }
}

static void add_cells(struct pi_results *total, const struct pi_results *part,
                      const uint32_t *metrics, const uint32_t *targets, uint32_t index)
{
    for (uint32_t i = part->lines.items[index].first_cell; i != PI_NONE;) {
        const struct pi_cell *from = &part->cells.items[i];
        struct pi_cell *to = pi_results_add_cell(total, targets[index], metrics[from->metric]);
        i = from->next;
        if (!to) {
            total->losses.dropped_values += from->moments.count;
            continue;
        }
        bool is_included =
            (total->flags & PI_RESULTS_FLAT) && is_recursive(part, targets, index, from->metric);
        if (!is_included || !part->metrics.items[from->metric].is_counter)
            pi_moments_merge(&to->moments, &from->moments);
        to->total += is_included ? 0 : from->total;
        to->self += from->self;
    }
}

static void add_lines(struct pi_results *total, const struct pi_results *part, uint32_t *targets)
{
    bool is_flat = total->flags & PI_RESULTS_FLAT;
    uint32_t metrics[PI_MOST_METRICS];
    for (size_t i = 0; i < part->metrics.count; i++)
        metrics[i] = pi_results_add_metric(total, &part->metrics.items[i]);
    mark_used(part, !is_flat, targets);
    for (uint32_t i = 0; i < part->lines.count && !total->has_failed; i++) {
        const struct pi_line *line = &part->lines.items[i];
        if (!targets[i]) {
            targets[i] = PI_NONE;
            continue;
        }
        uint32_t parent = is_flat || line->parent == PI_NONE ? PI_NONE : targets[line->parent];
        int thread = total->flags & PI_RESULTS_BY_THREAD ? line->row.thread : -1;
        targets[i] = pi_results_add_line(total, parent, line->row.name, line->row.kind, thread);
        if (targets[i] == PI_NONE)
            break;
        add_counts(total, &total->lines.items[targets[i]], &line->row);
        add_cells(total, part, metrics, targets, i);
    }
}

void pi_results_add_part(struct pi_results *total, const struct pi_results *part)
{
    uint32_t *targets = PI_NEW_ARRAY(uint32_t, part->lines.count);
    total->has_failed |= part->has_failed || !targets;
    total->part_count++;
    if (targets && !total->has_failed)
        add_lines(total, part, targets);
    free(targets);
    total->process_count += part->process_count;
    total->thread_count += part->thread_count;
    total->losses.dropped_regions += part->losses.dropped_regions;
    total->losses.dropped_calls += part->losses.dropped_calls;
    total->losses.dropped_values += part->losses.dropped_values;
    total->losses.unbalanced += part->losses.unbalanced;
    for (size_t i = 0; i < part->unavailable.count; i++)
        pi_results_add_unavailable(total, &part->unavailable.items[i]);
}
