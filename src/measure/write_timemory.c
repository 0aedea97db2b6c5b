/* The same results as timemory's tree, one for each metric, which is what Hatchet reads. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/output.h"
#include "measure/results.h"

/* Readers recurse, and Python allows them little. Deeper rows are left out here. */
#define DEEPEST 200

static void put_number(FILE *stream, const char *key, double value)
{
    fprintf(stream, ",\"%s\":", key);
    pi_write_json_number(stream, value);
}

/* `value` and `accum` are nanoseconds for a time. The rest is in the metric's unit. */
static void write_figures(FILE *stream, const char *key, const struct pi_metric *metric,
                          uint64_t laps, const struct pi_statistics *figures, double squares)
{
    double raw = figures->value * (strcmp(metric->unit, "s") == 0 ? (double)PI_SECOND : 1);
    fprintf(stream, ",\"%s\":{\"entry\":{\"laps\":%" PRIu64, key, laps);
    put_number(stream, "value", raw);
    put_number(stream, "accum", raw);
    put_number(stream, "repr_data", figures->value);
    put_number(stream, "repr_display", figures->value);
    fprintf(stream, "},\"stats\":{\"count\":%" PRIu64, figures->count);
    /* Hatchet shows the sum, and that of a level or a ratio means nothing. */
    put_number(stream, "sum", figures->value);
    put_number(stream, "mean", figures->mean);
    put_number(stream, "min", figures->min);
    put_number(stream, "max", figures->max);
    put_number(stream, "sqr", squares);
    put_number(stream, "stddev", figures->deviation);
    fputs("}}", stream);
}

/* Leaves the list of its children open. */
static void open_node(FILE *stream, const struct pi_results *results,
                      const struct pi_region_row *row, uint64_t hash,
                      const struct pi_metric *metric, const struct pi_cell *cell)
{
    struct pi_statistics inclusive =
        cell ? cell->statistics : pi_summarize(&(struct pi_moments){0}, metric->kind);
    struct pi_statistics exclusive = inclusive;
    if (metric->kind == PI_COMPONENT_AMOUNT) {
        exclusive.value = inclusive.self;
        exclusive.mean = inclusive.self / (double)inclusive.count;
        exclusive.min = exclusive.max = exclusive.deviation = NAN;
    }
    uint64_t laps = metric->is_counter && cell && row->count ? row->count : inclusive.count;
    fprintf(stream, "\n{\"node\":{\"hash\":%" PRIu64 ",\"prefix\":", hash);
    pi_write_json_string(stream, row->name);
    fprintf(stream, ",\"tid\":[0],\"pid\":[%d],\"depth\":%d,\"is_dummy\":false",
            results->identity.pid, row->depth + 1);
    write_figures(stream, "inclusive", metric, laps, &inclusive,
                  cell ? cell->moments.squares : NAN);
    write_figures(stream, "exclusive", metric, laps, &exclusive, NAN);
    fputs("},\"children\":[", stream);
}

/* The rows that have the metric, and their ancestors. NULL, for all rows, without memory. */
static bool *rows_with(const struct pi_results *results, uint32_t metric)
{
    bool *is_shown = metric == PI_WALL_METRIC ? NULL : PI_NEW_ARRAY(bool, results->row_count);
    for (size_t i = results->row_count; is_shown && i-- > 0;) {
        int64_t parent = pi_results_row(results, i)->parent;
        is_shown[i] |= pi_results_statistics(results, i, metric) != NULL;
        if (parent >= 0)
            is_shown[parent] |= is_shown[i];
    }
    return is_shown;
}

/* `depth` is that of the node written last, whose list of children is still open. */
static void next_node(FILE *stream, const struct pi_results *results, int *depth,
                      const struct pi_region_row *row, uint32_t metric, const struct pi_cell *cell)
{
    for (; *depth >= row->depth; --*depth)
        fputs(*depth == row->depth ? "]}," : "]}", stream);
    open_node(stream, results, row, pi_stable_hash(0, row->name) | 1,
              &results->metrics.items[metric], cell);
    *depth = row->depth;
}

/*
 * All hangs from a root of hash 0, which readers skip: Hatchet would drop a childless root. Each
 * separate thread gets a node, since Hatchet fails on `tid` where threads ran different regions.
 */
static void write_tree(FILE *stream, const struct pi_results *results, uint32_t metric)
{
    bool *is_shown = rows_with(results, metric);
    int depth = -1, thread = -1;
    open_node(stream, results, &(struct pi_region_row){.name = "", .depth = -1}, 0,
              &results->metrics.items[metric], NULL);
    for (size_t i = 0; i < results->row_count; i++) {
        struct pi_region_row row = *pi_results_row(results, i);
        if ((is_shown && !is_shown[i]) || row.depth >= DEEPEST)
            continue;
        if (row.depth == 0 && row.thread >= 0 && row.thread != thread) {
            char name[24];
            snprintf(name, sizeof name, "thread %d", thread = row.thread);
            next_node(stream, results, &depth, &(struct pi_region_row){.name = name}, metric, NULL);
        }
        row.depth += thread >= 0;
        next_node(stream, results, &depth, &row, metric,
                  pi_results_cell(results, results->order[i], metric));
    }
    for (; depth >= -1; depth--)
        fputs("]}", stream);
    free(is_shown);
}

void pi_results_write_timemory(FILE *stream, const struct pi_results *results)
{
    for (uint32_t i = 0; i < results->metrics.count; i++) {
        const struct pi_metric *metric = &results->metrics.items[i];
        fputs(i > 0 ? ",\n    " : "\n    ", stream);
        pi_write_json_string(stream, *metric->alias ? metric->alias : metric->name);
        fputs(": {\"type\":", stream);
        pi_write_json_string(stream, metric->name);
        fputs(",\"description\":", stream);
        pi_write_json_string(stream, metric->description);
        fputs(",\"unit_value\":1,\"unit_repr\":", stream);
        pi_write_json_string(stream, strcmp(metric->unit, "s") == 0 ? "sec" : metric->unit);
        fprintf(stream,
                ",\"mpi_size\":1,\"thread_count\":%" PRIu64 ",\"process_count\":%" PRIu64
                ",\"graph\":[",
                results->thread_count, results->process_count);
        write_tree(stream, results, i);
        fputs("]}", stream);
    }
}
