/* The result of `time`, as text and as JSON. */
#include <sys/wait.h>

#include "cli/gpu/commands.h"
#include "cli/timing/timing.h"
#include "report/screen.h"

#define LABEL_WIDTH 30
#define VALUE_WIDTH 14

static struct pi_short_text format_value(double value, const char *unit)
{
    struct pi_short_text out;
    if (strcmp(unit, "ns") == 0 && value >= (double)PI_SECOND)
        snprintf(out.text, sizeof out.text, "%.3f s", value / (double)PI_SECOND);
    else if (strcmp(unit, "ns") == 0)
        out = pi_format_duration((int64_t)value);
    else if (strcmp(unit, "%") == 0)
        out = pi_gpu_amount(round(10 * value) / 10, unit);
    else if (!*unit && value >= 0)
        out = pi_format_count((uint64_t)llround(value));
    else
        out = pi_gpu_amount(value, unit);
    return out;
}

/* Nothing for an unknown value. */
static void write_line(FILE *stream, const char *label, double value, const char *unit,
                       const char *note)
{
    if (isnan(value))
        return;
    fputs("  ", stream);
    pi_write_text(stream, label, label + strlen(label));
    struct pi_short_text text = format_value(value, unit);
    int64_t gap =
        LABEL_WIDTH + VALUE_WIDTH - (int64_t)(pi_text_width(label) + pi_text_width(text.text));
    fprintf(stream, "%*s%s%s%s\n", (int)pi_max(gap, 1), "", text.text, *note ? "   " : "", note);
}

static struct pi_line rate_of(double value, const char *unit, int64_t ns)
{
    struct pi_line line = {0};
    double rate = value / pi_share(ns, PI_SECOND);
    if (rate > 0 && strcmp(unit, "J") == 0)
        pi_line_add(&line, "%s", pi_gpu_amount(rate, "W").text);
    else if (rate > 0)
        pi_line_add(&line, "%s/s", format_value(rate, unit).text);
    return line;
}

static void write_heading(const struct pi_timing *timing, FILE *stream)
{
    struct pi_line line = {0};
    pi_line_add(&line, "profileinsight time: %.200s", timing->program);
    if (timing->place.rank >= 0)
        pi_line_add(&line, ", rank %d on %s,", timing->place.rank, timing->host);
    int status = timing->child.status;
    if (WIFSIGNALED(status))
        pi_line_add(&line, " was ended by signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        pi_line_add(&line, " exited with status %d", WEXITSTATUS(status));
    pi_write_text(stream, line.text, line.text + line.length);
    fputc('\n', stream);
}

static void write_counter(const struct pi_timed_counter *counter, FILE *stream)
{
    struct pi_line note = {0};
    if (counter->counted_share < 0.999)
        pi_line_add(&note, "scaled from %s of the time",
                    pi_format_percent(counter->counted_share).text);
    bool is_time = pi_perf_unit(&counter->recipe);
    write_line(stream, counter->name, counter->value * (is_time ? (double)PI_SECOND : 1),
               is_time ? "ns" : "", note.text);
}

static void write_gpu(const struct pi_timing *timing, const struct pi_watched_gpu *gpu,
                      FILE *stream)
{
    int64_t sampled_ns = timing->gpus.sampled_ns;
    fprintf(stream, "  GPU %s  ", gpu->id);
    pi_write_text(stream, gpu->name, gpu->name + strlen(gpu->name));
    fprintf(stream, ", sampled for %s of the run\n",
            pi_format_percent(pi_share(sampled_ns, timing->elapsed_ns)).text);
    write_line(stream, "  Load", gpu->mean_load_percent, "%", "");
    write_line(stream, "  Peak memory, whole GPU", gpu->peak_memory_bytes, "B", "");
    write_line(stream, "  Peak memory, this command", gpu->peak_own_memory_bytes, "B", "");
    write_line(stream, "  Energy", gpu->joules, "J", rate_of(gpu->joules, "J", sampled_ns).text);
}

/* Names that follow one another with the same reason share a line. */
struct gap_writer {
    FILE *stream;
    struct pi_line names;
    const char *reason;
};

static void write_gap(struct gap_writer *writer, const char *name, const char *reason)
{
    if (writer->reason && pi_text_compare(reason, writer->reason) != 0) {
        pi_line_add(&writer->names, " (%s)", writer->reason);
        fputs("  Not measured: ", writer->stream);
        pi_write_text(writer->stream, writer->names.text,
                      writer->names.text + writer->names.length);
        fputc('\n', writer->stream);
        writer->names.length = 0;
    }
    writer->reason = reason;
    if (reason)
        pi_line_join(&writer->names, ", ", "%s", name);
}

static void write_text(const struct pi_timing *timing, const struct pi_figures *figures,
                       FILE *stream)
{
    write_heading(timing, stream);
    for (const struct pi_figure *figure = figures->items; figure < figures->items + figures->count;
         figure++)
        if (figure->label)
            write_line(
                stream, figure->label, figure->value, figure->unit,
                rate_of(figure->has_rate ? figure->value : 0, figure->unit, timing->elapsed_ns)
                    .text);
    for (size_t i = 0; i < timing->counters.count; i++)
        write_counter(&timing->counters.items[i], stream);
    for (size_t i = 0; i < timing->gpus.count; i++)
        write_gpu(timing, &timing->gpus.devices[i], stream);
    struct gap_writer gaps = {.stream = stream};
    for (size_t i = 0; i < timing->counters.count; i++)
        if (timing->counters.items[i].fault)
            write_gap(&gaps, timing->counters.items[i].name, timing->counters.items[i].fault);
    for (size_t i = 0; i < figures->gap_count; i++)
        write_gap(&gaps, figures->gaps[i].name, figures->gaps[i].reason);
    write_gap(&gaps, NULL, NULL);
}

static void put_counters(const struct pi_timing *timing, struct pi_json_writer *json)
{
    pi_json_open(json, "counters", '[');
    for (size_t i = 0; i < timing->counters.count; i++) {
        const struct pi_timed_counter *counter = &timing->counters.items[i];
        const char *unit = pi_perf_unit(&counter->recipe);
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "name", counter->name);
        pi_gpu_put_number(json, "value", unit ? counter->value : round(counter->value));
        pi_json_put_string(json, "unit", unit);
        pi_gpu_put_number(json, "counted_share", counter->counted_share);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

static void put_gpus(const struct pi_gpu_figures *gpus, struct pi_json_writer *json)
{
    pi_json_open(json, "gpus", '[');
    for (const struct pi_watched_gpu *gpu = gpus->devices; gpu < gpus->devices + gpus->count;
         gpu++) {
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "id", gpu->id);
        pi_json_put_string(json, "name", *gpu->name ? gpu->name : NULL);
        pi_json_put_string(json, "bus_id", *gpu->bus_id ? gpu->bus_id : NULL);
        pi_json_put_integer(json, "sampled_ns", gpus->sampled_ns);
        pi_gpu_put_number(json, "load_percent", gpu->mean_load_percent);
        pi_gpu_put_number(json, "peak_memory_bytes", gpu->peak_memory_bytes);
        pi_gpu_put_number(json, "peak_command_memory_bytes", gpu->peak_own_memory_bytes);
        pi_gpu_put_number(json, "energy_joules", gpu->joules);
        pi_gpu_put_number(json, "mean_watts", gpu->joules / pi_share(gpus->sampled_ns, PI_SECOND));
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

static void put_gap(struct pi_json_writer *json, const char *name, const char *reason)
{
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "name", name);
    pi_json_put_string(json, "reason", reason);
    pi_json_close(json, '}');
}

/* The command's arguments may hold secrets, so only its program is named. */
static void write_json(const struct pi_timing *timing, const struct pi_figures *figures,
                       FILE *stream)
{
    struct pi_json_writer json = {.stream = stream};
    const struct pi_launched_rank *place = &timing->place;
    int status = timing->child.status;
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    pi_json_put_string(&json, "program", timing->program);
    pi_json_put_integer(&json, "pid", timing->child.pid);
    pi_json_put_string(&json, "host", timing->host);
    pi_json_put_integer_or_null(&json, "rank", place->rank, place->rank >= 0);
    pi_json_put_integer_or_null(&json, "rank_count", place->count, place->count > 0);
    pi_json_put_integer(&json, "start_unix_ns", timing->start_unix_ns);
    pi_json_put_integer_or_null(&json, "exit_status", WEXITSTATUS(status), WIFEXITED(status));
    pi_json_put_integer_or_null(&json, "signal", WTERMSIG(status), WIFSIGNALED(status));
    for (size_t i = 0; i < figures->count; i++)
        pi_gpu_put_number(&json, figures->items[i].key, figures->items[i].value);
    put_counters(timing, &json);
    put_gpus(&timing->gpus, &json);
    pi_json_open(&json, "unavailable", '[');
    for (size_t i = 0; i < timing->counters.count; i++)
        if (timing->counters.items[i].fault)
            put_gap(&json, timing->counters.items[i].name, timing->counters.items[i].fault);
    for (size_t i = 0; i < figures->gap_count; i++)
        put_gap(&json, figures->gaps[i].name, figures->gaps[i].reason);
    pi_json_close(&json, ']');
    pi_json_close(&json, '}');
}

void pi_write_timing(const struct pi_timing *timing, bool as_json, FILE *stream)
{
    struct pi_figures figures;
    pi_list_figures(timing, &figures);
    (as_json ? write_json : write_text)(timing, &figures, stream);
}
