/* The result file. docs/toolkit.md defines its fields. */
#include <inttypes.h>
#include <math.h>

#include "base/json_writer.h"
#include "measure/results.h"

#define FORMAT_VERSION 1

void pi_write_json_number(FILE *stream, double value)
{
    if (isfinite(value))
        fprintf(stream, "%.15g", value);
    else
        fputs("null", stream);
}

static void put_count(struct pi_json_writer *json, const char *key, uint64_t count)
{
    pi_json_put_integer(json, key, (int64_t)count);
}

static void put_identity(struct pi_json_writer *json, const struct pi_identity *who)
{
    char job[17];
    snprintf(job, sizeof job, "%016" PRIx64, who->job);
    pi_json_put_string(json, "program", who->program);
    pi_json_put_string(json, "host", who->host);
    pi_json_put_integer(json, "pid", who->pid);
    pi_json_put_integer(json, "parent_pid", who->parent_pid);
    pi_json_put_string(json, "job", who->job ? job : NULL);
    pi_json_put_integer_or_null(json, "rank", who->rank, who->rank >= 0);
    pi_json_put_integer_or_null(json, "rank_count", who->rank_count, who->rank_count > 0);
    pi_json_put_integer(json, "start_unix_ns", who->start_unix_ns);
    pi_json_put_integer(json, "end_unix_ns", who->end_unix_ns);
}

static void put_losses(struct pi_json_writer *json, const struct pi_results *results)
{
    pi_json_open(json, "losses", '{');
    put_count(json, "dropped_regions", results->losses.dropped_regions);
    put_count(json, "dropped_calls", results->losses.dropped_calls);
    put_count(json, "dropped_values", results->losses.dropped_values);
    put_count(json, "unbalanced", results->losses.unbalanced);
    pi_json_close(json, '}');
    pi_json_open(json, "unavailable", '[');
    for (size_t i = 0; i < results->unavailable.count; i++) {
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "name", results->unavailable.items[i].name);
        pi_json_put_string(json, "reason", results->unavailable.items[i].reason);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

static void put_metric(struct pi_json_writer *json, const struct pi_metric *metric)
{
    static const char *const kinds[] = {"amount", "level", "peak", "ratio"};
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "name", metric->name);
    pi_json_put_string(json, "unit", metric->unit);
    pi_json_put_string(json, "description", metric->description);
    pi_json_put_string(json, "alias", metric->alias);
    pi_json_put_string(json, "kind", kinds[metric->kind]);
    pi_json_put_boolean(json, "counter", metric->is_counter);
    pi_json_close(json, '}');
}

static void write_cell(FILE *stream, const struct pi_metric *metric, const struct pi_cell *cell)
{
    const struct pi_statistics *figures = &cell->statistics;
    const struct {
        const char *key;
        double value;
    } members[] = {
        {"value", figures->value}, {"sum", figures->sum},
        {"mean", figures->mean},   {"min", figures->min},
        {"max", figures->max},     {"deviation", figures->deviation},
        {"self", figures->self},   {"weight", cell->moments.weight},
    };
    pi_write_json_string(stream, metric->name);
    fprintf(stream, ":{\"count\":%" PRIu64, figures->count);
    for (size_t i = 0; i < PI_COUNT(members) - (metric->kind != PI_COMPONENT_RATIO); i++) {
        fprintf(stream, ",\"%s\":", members[i].key);
        pi_write_json_number(stream, members[i].value);
    }
    fputc('}', stream);
}

/* On one line, since there may be a great many. */
static void write_row(FILE *stream, const struct pi_results *results, uint32_t line)
{
    static const char *const kinds[] = {"nested", "overlapping", "step"};
    const struct pi_region_row *row = &results->lines.items[line].row;
    fputs("\n      {\"name\":", stream);
    pi_write_json_string(stream, row->name);
    fprintf(stream, ",\"kind\":\"%s\",\"depth\":%d,\"thread\":", kinds[row->kind], row->depth);
    pi_write_json_number(stream, row->thread < 0 ? NAN : (double)row->thread);
    fprintf(stream,
            ",\"thread_count\":%" PRIu64 ",\"count\":%" PRIu64 ",\"open_count\":%" PRIu64
            ",\"metrics\":{",
            row->thread_count, row->count, row->open_count);
    const char *separator = "";
    for (uint32_t metric = 0; metric < results->metrics.count; metric++) {
        const struct pi_cell *cell = pi_results_cell(results, line, metric);
        if (!cell)
            continue;
        fputs(separator, stream);
        write_cell(stream, &results->metrics.items[metric], cell);
        separator = ",";
    }
    fputs("}}", stream);
}

void pi_results_write_json(FILE *stream, const struct pi_results *results)
{
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_open(&json, "profileinsight", '{');
    pi_json_put_string(&json, "format", "regions");
    pi_json_put_integer(&json, "version", FORMAT_VERSION);
    put_identity(&json, &results->identity);
    put_count(&json, "process_count", results->process_count);
    put_count(&json, "thread_count", results->thread_count);
    pi_json_put_boolean(&json, "complete", results->is_complete);
    pi_json_put_boolean(&json, "flat", results->flags & PI_RESULTS_FLAT);
    put_losses(&json, results);
    pi_json_open(&json, "metrics", '[');
    for (size_t i = 0; i < results->metrics.count; i++)
        put_metric(&json, &results->metrics.items[i]);
    pi_json_close(&json, ']');
    pi_json_open(&json, "rows", '[');
    for (size_t i = 0; i < results->row_count; i++) {
        fputs(json.has_members ? "," : "", stream);
        write_row(stream, results, results->order[i]);
        json.has_members = true;
    }
    pi_json_close(&json, ']');
    pi_json_close(&json, '}');
    pi_json_open(&json, "timemory", '{');
    pi_results_write_timemory(stream, results);
    json.has_members = true;
    pi_json_close(&json, '}');
    pi_json_close(&json, '}');
}
