/* The report: a table for each metric. */
#include <math.h>
#include <string.h>

#include "base/output.h"
#include "base/text.h"
#include "measure/results.h"

#define WIDEST_NAME 44
#define DEEPEST_INDENT 12
#define COLUMN 10

struct table {
    FILE *stream;
    const struct pi_results *results;
    uint32_t metric;
    bool *is_shown; /* For each row. */
    double *sizes;  /* Two for each row. */
    size_t name_width;
    bool has_threads;
};

static double magnitude(double value)
{
    return value < 0 ? -value : value;
}

static struct pi_short_text format_size(double size, const char *unit)
{
    struct pi_short_text out;
    if (strcmp(unit, "s") == 0 && size < 1e9)
        return pi_format_duration((int64_t)(size * (double)PI_SECOND + 0.5));
    if (strcmp(unit, "B") == 0 && size < 1e18)
        return pi_format_bytes((int64_t)(size + 0.5));
    if (size < 1e7 && (size >= 1000 || size == (double)(uint64_t)size))
        return pi_format_count((uint64_t)(size + 0.5));
    snprintf(out.text, sizeof out.text, "%.4g", size);
    return out;
}

static void put_cell(const struct table *table, const char *text)
{
    int padding = COLUMN - (int)pi_text_width(text);
    fprintf(table->stream, " %*s%s", padding > 0 ? padding : 0, "", text);
}

static void put_value(const struct table *table, double value)
{
    const char *unit = table->results->metrics.items[table->metric].unit;
    char text[40] = "-";
    if (isfinite(value))
        snprintf(text, sizeof text, "%s%s", value < 0 ? "-" : "",
                 format_size(magnitude(value), unit).text);
    put_cell(table, text);
}

static size_t indent_of(const struct pi_region_row *row)
{
    return 2 * pi_min_size((size_t)row->depth, DEEPEST_INDENT);
}

static void put_name(const struct table *table, size_t indent, const char *name)
{
    fprintf(table->stream, "%*s", (int)indent, "");
    size_t used = indent + pi_write_fitted(table->stream, name, table->name_width - indent);
    fprintf(table->stream, "%*s", (int)(table->name_width - used), "");
}

static void put_notes(const struct table *table, const struct pi_region_row *row,
                      const struct pi_statistics *figures)
{
    const struct pi_metric *metric = &table->results->metrics.items[table->metric];
    if (row->kind == PI_REGION_OVERLAPPING)
        fputs("  overlapping", table->stream);
    if (table->metric == PI_WALL_METRIC && row->open_count > 0)
        fprintf(table->stream, "  %s still open", pi_format_count(row->open_count).text);
    if (figures && !metric->is_counter && figures->count < row->count)
        fprintf(table->stream, "  known for %s of %s calls", pi_format_count(figures->count).text,
                pi_format_count(row->count).text);
}

static void put_row(const struct table *table, size_t index)
{
    const struct pi_region_row *row = pi_results_row(table->results, index);
    const struct pi_metric *metric = &table->results->metrics.items[table->metric];
    const struct pi_statistics *found = pi_results_statistics(table->results, index, table->metric);
    struct pi_statistics figures =
        found ? *found : pi_summarize(&(struct pi_moments){0}, metric->kind);
    put_name(table, indent_of(row), row->name);
    put_cell(table, pi_format_count(metric->is_counter ? figures.count : row->count).text);
    if (table->has_threads)
        put_cell(table, pi_format_count(row->thread_count).text);
    if (metric->kind == PI_COMPONENT_AMOUNT) {
        put_value(table, figures.sum);
        put_value(table, figures.self);
    }
    put_value(table, metric->kind == PI_COMPONENT_RATIO ? figures.value : figures.mean);
    put_value(table, figures.min);
    put_value(table, figures.max);
    put_value(table, figures.deviation);
    put_notes(table, row, found);
    fputc('\n', table->stream);
}

static void put_heading(const struct table *table, const char *title)
{
    const struct pi_metric *metric = &table->results->metrics.items[table->metric];
    fputc('\n', table->stream);
    put_name(table, 0, title);
    put_cell(table, metric->is_counter ? "additions" : "calls");
    if (table->has_threads)
        put_cell(table, "threads");
    if (metric->kind == PI_COMPONENT_AMOUNT) {
        put_cell(table, "total");
        put_cell(table, "self");
    }
    static const char *const columns[] = {"mean", "min", "max", "deviation"};
    for (size_t i = 0; i < PI_COUNT(columns); i++)
        put_cell(table, columns[i]);
    fputc('\n', table->stream);
}

/* Negative for a row without a value. */
static double size_of_row(const struct table *table, size_t row)
{
    const struct pi_statistics *figures = pi_results_statistics(table->results, row, table->metric);
    return !figures ? -1 : isnan(figures->value) ? 0 : magnitude(figures->value);
}

static int descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* Show the largest rows and their ancestors. Returns how many with a value are left out. */
static size_t choose_rows(struct table *table, size_t limit)
{
    size_t count = table->results->row_count;
    double *sizes = table->sizes, *sorted = sizes + count;
    size_t with_value = 0;
    for (size_t i = 0; i < count; i++)
        if ((sizes[i] = size_of_row(table, i)) >= 0)
            sorted[with_value++] = sizes[i];
    double least = 0;
    if (with_value > limit) {
        qsort(sorted, with_value, sizeof *sorted, descending);
        least = sorted[limit - 1];
        for (size_t i = 0; sorted[i] > least; i++)
            limit--;
    }
    size_t ties = 0, left_out = 0;
    for (size_t i = 0; i < count; i++)
        table->is_shown[i] = sizes[i] > least || (sizes[i] == least && ties++ < limit);
    for (size_t i = count; i-- > 0;) {
        int64_t parent = pi_results_row(table->results, i)->parent;
        if (parent >= 0)
            table->is_shown[parent] |= table->is_shown[i];
        left_out += !table->is_shown[i] && sizes[i] >= 0;
    }
    return left_out;
}

static void put_table(struct table *table, size_t row_limit)
{
    const struct pi_results *results = table->results;
    const struct pi_metric *metric = &results->metrics.items[table->metric];
    bool shows_unit =
        *metric->unit && strcmp(metric->unit, "s") != 0 && strcmp(metric->unit, "B") != 0;
    char title[160];
    snprintf(title, sizeof title, shows_unit ? "%.100s (%.40s)" : "%.100s%.0s", metric->name,
             metric->unit);
    size_t left_out = choose_rows(table, row_limit), shown = 0;
    size_t width = pi_text_width(title);
    table->has_threads = false;
    for (size_t i = 0; i < results->row_count; i++) {
        const struct pi_region_row *row = pi_results_row(results, i);
        size_t needed = table->is_shown[i] ? indent_of(row) + pi_text_width(row->name) : 0;
        width = needed > width ? needed : width;
        shown += table->is_shown[i];
        table->has_threads |= table->is_shown[i] && row->thread_count > 1;
    }
    table->name_width = pi_min_size(width, WIDEST_NAME);
    if (shown == 0) {
        fputc('\n', table->stream);
        pi_write_fitted(table->stream, title, WIDEST_NAME);
        fputs(" gave no value in any region.\n", table->stream);
        return;
    }
    put_heading(table, title);
    int thread = -1;
    for (size_t i = 0; i < results->row_count; i++) {
        if (!table->is_shown[i])
            continue;
        if (pi_results_row(results, i)->thread != thread)
            fprintf(table->stream, "thread %d:\n", thread = pi_results_row(results, i)->thread);
        put_row(table, i);
    }
    if (left_out > 0)
        fprintf(table->stream,
                "%s smaller row%s not shown. The files of PROFILEINSIGHT_OUTPUT have all.\n",
                pi_format_count(left_out).text, left_out == 1 ? " is" : "s are");
}

static void put_title(FILE *stream, const struct pi_results *results)
{
    const struct pi_identity *who = &results->identity;
    fputs("Regions of ", stream);
    pi_write_fitted(stream, who->program, WIDEST_NAME);
    if (results->process_count > 1)
        fprintf(stream, " · %s processes", pi_format_count(results->process_count).text);
    else
        fprintf(stream, " · pid %d", who->pid);
    if (who->rank >= 0)
        fprintf(stream, " · rank %d", who->rank);
    fprintf(stream, " · %s thread%s · %s\n", pi_format_count(results->thread_count).text,
            pi_plural(results->thread_count),
            pi_format_duration(pi_max(who->end_unix_ns - who->start_unix_ns, 0)).text);
}

static void put_losses(FILE *stream, const struct pi_results *results)
{
    const struct {
        uint64_t count;
        const char *what;
    } losses[] = {
        {results->losses.dropped_regions,
         "Regions dropped past PROFILEINSIGHT_MAX_DEPTH or PROFILEINSIGHT_MAX_MEMORY_MB"},
        {results->losses.dropped_calls,
         "Calls left out of the timeline past PROFILEINSIGHT_MAX_CALLS"},
        {results->losses.dropped_values, "Values dropped"},
        {results->losses.unbalanced, "Unbalanced regions"},
    };
    const char *gap = "\n";
    for (size_t i = 0; i < PI_COUNT(losses); i++) {
        if (losses[i].count == 0)
            continue;
        fprintf(stream, "%s%s: %s\n", gap, losses[i].what, pi_format_count(losses[i].count).text);
        gap = "";
    }
    for (size_t i = 0; i < results->unavailable.count; i++, gap = "") {
        fprintf(stream, "%sNot measured: ", gap);
        pi_write_fitted(stream, results->unavailable.items[i].name, SIZE_MAX);
        fputs(" (", stream);
        pi_write_fitted(stream, results->unavailable.items[i].reason, SIZE_MAX);
        fputs(")\n", stream);
    }
}

void pi_results_write_largest(FILE *stream, const struct pi_results *results, size_t row_limit)
{
    struct table table = {
        .stream = stream,
        .results = results,
        .is_shown = PI_NEW_ARRAY(bool, results->row_count),
        .sizes = PI_NEW_ARRAY(double, 2 * results->row_count),
    };
    bool has_memory = table.is_shown && table.sizes;
    put_title(stream, results);
    if (!has_memory)
        fputs("There is no memory for the tables.\n", stream);
    for (; has_memory && table.metric < results->metrics.count; table.metric++)
        put_table(&table, row_limit);
    put_losses(stream, results);
    free(table.is_shown);
    free(table.sizes);
}

void pi_results_write_text(FILE *stream, const struct pi_results *results)
{
    pi_results_write_largest(stream, results, SIZE_MAX);
}
