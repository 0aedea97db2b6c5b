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
    fprintf(stream, ",\"tid\":[%d],\"pid\":[%d],\"depth\":%d,\"is_dummy\":false",
            row->thread < 0 ? 0 : row->thread, results->identity.pid, row->depth + 1);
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

/* Under a root of hash 0, which readers skip. Hatchet would drop a root that has no children. */
static void write_tree(FILE *stream, const struct pi_results *results, uint32_t index)
{
    const struct pi_metric *metric = &results->metrics.items[index];
    bool *is_shown = rows_with(results, index);
    int depth = -1;
    open_node(stream, results, &(struct pi_region_row){.name = "", .depth = -1}, 0, metric, NULL);
    for (size_t i = 0; i < results->row_count; i++) {
        const struct pi_region_row *row = pi_results_row(results, i);
        if ((is_shown && !is_shown[i]) || row->depth >= DEEPEST)
            continue;
        for (; depth >= row->depth; depth--)
            fputs(depth == row->depth ? "]}," : "]}", stream);
        open_node(stream, results, row, pi_stable_hash(0, row->name) | 1, metric,
                  pi_results_cell(results, results->order[i], index));
        depth = row->depth;
    }
    for (; depth >= -1; depth--)
        fputs("]}", stream);
    free(is_shown);
}

void pi_results_write_timemory(FILE *stream, const struct pi_results *results)
{
    /* Hatchet takes several threads only from the form that has a list for each rank. */
    bool has_threads = results->flags & PI_RESULTS_BY_THREAD;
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
                ",\"mpi_size\":1,\"thread_count\":%" PRIu64 ",\"process_count\":%" PRIu64 ",%s",
                results->thread_count, results->process_count,
                has_threads ? "\"mpi\":[[" : "\"graph\":[");
        write_tree(stream, results, i);
        fputs(has_threads ? "]]}" : "]}", stream);
    }
}
