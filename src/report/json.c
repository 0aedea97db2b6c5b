/* The report as JSON. Fields may be added, but never renamed or removed: see docs/json.md. */
#include "base/json_writer.h"
#include "report/measurements.h"
#include "report/ranks.h"

static void put_frame(struct pi_json_writer *json, const char *key, const char *file, int64_t line,
                      const char *function, bool is_user_code)
{
    if (!file) {
        pi_json_put_string(json, key, NULL);
        return;
    }
    pi_json_open(json, key, '{');
    pi_json_put_string(json, "file", file);
    pi_json_put_integer_or_null(json, "line", line, line != 0);
    pi_json_put_string(json, "function", function);
    pi_json_put_boolean(json, "user", is_user_code);
    pi_json_close(json, '}');
}

void pi_put_place(struct pi_json_writer *json, const char *key, const struct pi_place *place)
{
    if (!place) {
        pi_json_put_string(json, key, NULL);
        return;
    }
    pi_json_open(json, key, '{');
    pi_json_put_string(json, "operator", place->operator_name);
    pi_json_put_string(json, "range", place->range);
    pi_json_put_string(json, "module", place->module);
    put_frame(json, "source", place->file, place->line, place->function, place->is_user_code);
    put_frame(json, "framework_source", place->framework_file, place->framework_line,
              place->framework_function, false);
    pi_json_put_string(json, "next_operator", place->next_operator);
    pi_json_put_string(json, "kernel", place->kernel);
    pi_json_close(json, '}');
}

static void put_causes(struct pi_json_writer *json, const char *key, const struct pi_usage *usage)
{
    pi_json_open(json, key, '{');
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++)
        pi_json_put_integer(json, pi_part_name(cause), usage->ns[cause]);
    pi_json_close(json, '}');
}

static void put_sites(struct pi_json_writer *json, const char *key, const pi_sites *sites)
{
    pi_json_open(json, key, '[');
    for (size_t i = 0; i < sites->count; i++) {
        const struct pi_site *site = &sites->items[i];
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "cause", pi_cause_name(site->cause));
        pi_json_put_integer(json, "ns", site->ns);
        pi_put_place(json, "where", &site->place);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

static void put_budget(struct pi_json_writer *json, const struct pi_job_device *device)
{
    if (!device->device.budget) {
        pi_json_put_string(json, "budget", NULL);
        return;
    }
    pi_json_open(json, "budget", '{');
    pi_json_put_integer(json, "window_ns", device->budget.window_ns);
    pi_json_put_integer(json, "compute_ns", device->budget.compute_ns);
    pi_json_put_integer(json, "exposed_communication_ns", device->budget.exposed_communication_ns);
    pi_json_put_integer(json, "exposed_copy_ns", device->budget.exposed_copy_ns);
    pi_json_put_integer(json, "idle_ns", device->budget.idle_ns);
    put_causes(json, "idle_by_cause_ns", &device->usage);
    pi_json_close(json, '}');
}

static void put_device(struct pi_json_writer *json, const struct pi_job_device *device)
{
    pi_json_open(json, NULL, '{');
    pi_json_put_integer(json, "rank", device->device.rank);
    pi_json_put_integer(json, "id", device->device.id);
    pi_json_put_string(json, "name", device->device.name);
    pi_json_open(json, "totals", '{');
    pi_json_put_integer(json, "kernel_count", device->totals.kernel_count);
    pi_json_put_integer(json, "kernel_ns", device->totals.kernel_ns);
    pi_json_put_integer(json, "copy_count", device->totals.copy_count);
    pi_json_put_integer(json, "busy_ns", device->totals.busy_ns);
    pi_json_close(json, '}');
    put_budget(json, device);
    put_sites(json, "idle_sites", &device->sites);
    pi_json_close(json, '}');
}

static void put_stats(struct pi_json_writer *json, const struct pi_job_steps_summary *steps,
                      enum pi_step_class kind)
{
    const struct pi_step_stats *stats = &steps->classes[kind];
    pi_json_put_string(json, "class", pi_step_class_name(kind));
    pi_json_put_integer(json, "count", (int64_t)stats->count);
    pi_json_put_integer(json, "median_ns", stats->median_ns);
    pi_json_put_integer(json, "mean_ns", stats->mean_ns);
    pi_json_put_integer(json, "worst_ns", stats->worst_ns);
}

static void put_step_list(struct pi_json_writer *json, const char *key, const pi_job_steps *list)
{
    pi_json_open(json, key, '[');
    for (size_t i = 0; i < list->count; i++) {
        const struct pi_step *step = list->items[i].step;
        pi_json_open(json, NULL, '{');
        pi_json_put_integer(json, "rank", list->items[i].rank);
        pi_json_put_integer(json, "step", step->number);
        pi_json_put_integer(json, "duration_ns", step->end - step->start);
        if (step->status == PI_STEP_SLOW) {
            pi_json_put_integer(json, "excess_ns", step->excess_ns);
            pi_json_put_string(json, "cause", pi_part_name(step->excess_part));
            pi_put_place(json, "where", step->excess_place);
        } else {
            pi_json_put_string(json, "reason", pi_step_status_name(step->status));
        }
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

static void put_steps(struct pi_json_writer *json, const struct pi_job_steps_summary *steps)
{
    if (!steps->source) {
        pi_json_put_string(json, "steps", NULL);
        return;
    }
    pi_json_open(json, "steps", '{');
    pi_json_put_string(json, "source", steps->source);
    pi_json_put_boolean(json, "inferred", steps->is_inferred);
    put_stats(json, steps, steps->main_class);
    pi_json_open(json, "classes", '[');
    for (enum pi_step_class kind = 0; kind < PI_STEP_CLASS_COUNT; kind++) {
        if (steps->classes[kind].count == 0)
            continue;
        pi_json_open(json, NULL, '{');
        put_stats(json, steps, kind);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_json_put_integer(json, "p99_ns", steps->p99_ns);
    pi_json_open(json, "batches", '[');
    for (size_t i = 0; i < steps->batches.count; i++) {
        const struct pi_batch_stats *batch = &steps->batches.items[i];
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "class", pi_step_class_name(batch->kind));
        pi_json_put_integer(json, "batch_size", batch->batch_size);
        pi_json_put_integer(json, "count", (int64_t)batch->count);
        pi_json_put_integer(json, "p50_ns", batch->p50_ns);
        pi_json_put_integer(json, "p99_ns", batch->p99_ns);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    put_step_list(json, "set_aside", &steps->set_aside);
    put_step_list(json, "slow", &steps->slow);
    pi_json_close(json, '}');
}

static void put_input(struct pi_json_writer *json, const struct pi_summary *summary, bool has_rank)
{
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "path", summary->path);
    pi_json_put_string(json, "format", summary->format);
    pi_json_put_integer_or_null(json, "rank", summary->origin.rank, has_rank);
    pi_json_close(json, '}');
}

static void put_inputs(struct pi_json_writer *json, const struct pi_report *report)
{
    pi_json_open(json, "inputs", '[');
    for (size_t i = 0; i < report->summaries.count && !report->lacks_timeline; i++)
        put_input(json, &report->summaries.items[i], true);
    for (size_t i = 0; i < report->sides.files.count; i++)
        put_input(json, &report->sides.files.items[i], report->overview.rank_count == 1);
    pi_json_close(json, ']');
}

void pi_put_warnings(struct pi_json_writer *json, const struct pi_report *report)
{
    pi_json_open(json, "warnings", '[');
    for (size_t i = 0; i < report->warnings.count; i++) {
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "id", report->warnings.items[i].id);
        pi_json_put_string(json, "message", report->warnings.items[i].message);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

void pi_put_flop_share(struct pi_json_writer *json, const struct pi_report *report)
{
    if (report->overview.flop_share > 0)
        pi_json_put_share(json, "flop_utilisation", report->overview.flop_share);
    else
        pi_json_put_string(json, "flop_utilisation", NULL);
}

static void put_blind_spots(struct pi_json_writer *json, const struct pi_report *report)
{
    pi_json_open(json, "blind_spots", '[');
    for (size_t i = 0; i < report->blind_spots.count; i++) {
        const struct pi_blind_spot *spot = &report->blind_spots.items[i];
        char text[160];
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "id", spot->id);
        snprintf(text, sizeof text, "This profile cannot tell %s.", spot->subject);
        pi_json_put_string(json, "message", text);
        if (spot->call)
            snprintf(text, sizeof text, "%s(%s)", spot->call, spot->argument);
        pi_json_put_string(json, "capture", spot->call ? text : spot->argument);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

bool pi_render_json(const struct pi_report *report, FILE *stream)
{
    struct pi_json_writer writer = {.stream = stream};
    struct pi_json_writer *json = &writer;
    pi_json_open(json, NULL, '{');
    pi_json_put_integer(json, "schema", PI_SCHEMA);
    put_inputs(json, report);
    pi_put_warnings(json, report);
    pi_json_open(json, "verdict", '{');
    pi_json_put_string(json, "bound", pi_bound_name(report->bound));
    pi_json_put_string(json, "summary", report->verdict);
    pi_json_close(json, '}');
    put_steps(json, &report->steps);
    pi_json_open(json, "devices", '[');
    for (size_t i = 0; i < report->devices.count; i++)
        put_device(json, &report->devices.items[i]);
    pi_json_close(json, ']');
    if (report->has_host) {
        pi_json_open(json, "host", '{');
        pi_json_put_integer(json, "window_ns", report->host.budget.window_ns);
        put_causes(json, "by_cause_ns", &report->host.usage);
        put_sites(json, "sites", &report->host.sites);
        pi_json_put_integer(json, "sampled_cpu_ns", report->cpu.ns);
        put_sites(json, "cpu_sites", &report->cpu.sites);
        pi_json_close(json, '}');
    } else {
        pi_json_put_string(json, "host", NULL);
    }
    pi_put_flop_share(json, report);
    bool succeeded = pi_put_measurements(json, report);
    succeeded &= pi_put_communication(json, report);
    put_blind_spots(json, report);
    pi_put_findings(json, report);
    pi_json_close(json, '}');
    return succeeded;
}
