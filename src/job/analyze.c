/* pi_analyze_with(): checks the options and runs the stages. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "job/job.h"
#include "rules/rule.h"

#define HINT_LIST_STEPS "`profileinsight steps` lists the steps and devices"

static bool read_step(const char **text, int64_t *number)
{
    if (!pi_is_digit(**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool parse_steps(const char *text, struct pi_selection *selection)
{
    selection->has_steps = true;
    if (strcmp(text, "all") == 0) {
        selection->first_step = INT64_MIN;
        selection->last_step = INT64_MAX;
        return true;
    }
    if (!read_step(&text, &selection->first_step))
        return false;
    selection->last_step = selection->first_step;
    if (*text == '-' && (text++, !read_step(&text, &selection->last_step)))
        return false;
    return !*text && selection->first_step <= selection->last_step;
}

static struct pi_error *settle_machine(const struct pi_analyze_options *options,
                                       struct pi_selection *selection)
{
    bool are_rates = options->peak_tflops >= 0 && options->peak_tflops < 1e9 &&
                     options->peak_gb_per_s >= 0 && options->peak_gb_per_s < 1e9;
    if (options->step_time_ns < 0 || !are_rates)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                               "a step time or a peak rate is out of range");
    selection->step_time_ns = options->step_time_ns;
    selection->peaks =
        (struct pi_peaks){.fp16 = options->peak_tflops, .bandwidth = options->peak_gb_per_s};
    const struct pi_peaks *gpu = options->gpu ? pi_find_gpu(options->gpu) : NULL;
    if (gpu)
        selection->peaks = pi_override_peaks(gpu, &selection->peaks);
    return options->gpu && !gpu ? pi_error_unknown_gpu(options->gpu) : NULL;
}

struct pi_error *pi_error_unknown_gpu(const char *name)
{
    return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight explain gpus` lists the known ones",
                           "the peak rates of '%s' are not known", name);
}

static struct pi_error *settle_options(const struct pi_analyze_options *given,
                                       struct pi_analyze_options *options,
                                       struct pi_selection *selection)
{
    if (given && given->size < sizeof given->size)
        return pi_error_create(PI_ERROR_ARGUMENT, "set it to sizeof(struct pi_analyze_options)",
                               "the options have no size");
    if (given)
        memcpy(options, given, pi_min_size(given->size, sizeof *options));
    if (options->max_memory > 0 && options->max_memory < PI_LEAST_MEMORY)
        return pi_error_create(PI_ERROR_ARGUMENT, "give a size such as 512M or 4G",
                               "the memory limit must be at least %zu MiB",
                               PI_LEAST_MEMORY / PI_MIB);
    *selection = (struct pi_selection){.range = options->range, .device = options->device};
    if (options->steps && !parse_steps(options->steps, selection))
        return pi_error_create(PI_ERROR_ARGUMENT, "give a number, a range such as 3-7, or all",
                               "'%s' is no choice of steps", options->steps);
    if (options->range && !*options->range)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "the range has no name");
    return settle_machine(options, selection);
}

static struct pi_error *check_selection(const struct pi_report *report,
                                        const struct pi_selection *selection)
{
    const struct pi_step_stats *steps = pi_report_steps(report);
    const struct pi_summary *first = &report->summaries.items[0];
    if (selection->device && report->devices.count == 0)
        return pi_error_create(PI_ERROR_ARGUMENT, HINT_LIST_STEPS,
                               "device %" PRId64 " did no work in this profile",
                               *selection->device);
    if (selection->range && !steps)
        return pi_error_create(PI_ERROR_ARGUMENT, "give the whole name, as the code has it",
                               "the profile has no range or operator named '%s'", selection->range);
    if (!selection->has_steps || (steps ? steps->count > 0 : selection->first_step == INT64_MIN))
        return NULL;
    if (first->step_count == 0)
        return pi_error_create(PI_ERROR_ARGUMENT, "name a range that makes a step with --range",
                               "the profile has no steps to choose from");
    return pi_error_create(PI_ERROR_ARGUMENT, HINT_LIST_STEPS,
                           "no such step: they run from %" PRId64 " to %" PRId64,
                           first->steps[0].number, first->steps[first->step_count - 1].number);
}

static struct pi_error *fill_report(struct pi_report *report, const char *const *paths,
                                    size_t path_count, const struct pi_analyze_options *options,
                                    const struct pi_selection *selection, struct pi_team *team)
{
    struct pi_error *error = pi_load_job(report, paths, path_count, options, selection, team);
    if (!error)
        error = pi_settle_run(report, options);
    if (error)
        return error;
    pi_merge_summaries(report);
    if (!report->is_out_of_memory && (error = check_selection(report, selection)))
        return error;
    pi_merge_sides(report);
    if (selection->diagnose &&
        !pi_join_ranks(&report->cluster, report->summaries.items, report->summaries.count))
        return pi_error_no_memory();
    pi_make_overview(report);
    pi_weigh_samples(report);
    pi_reach_verdict(report);
    pi_measure_batches(report);
    pi_make_plan(report, selection->scenario);
    pi_add_warnings(report, options);
    pi_add_blind_spots(report);
    return pi_error_unless_allocated(!report->is_out_of_memory);
}

struct pi_error *pi_analyze_with(const char *const *paths, size_t path_count,
                                 const struct pi_analyze_options *options,
                                 const struct pi_extras *extras, struct pi_report **out)
{
    *out = NULL;
    if (path_count == 0)
        return pi_error_create(PI_ERROR_ARGUMENT, "name a trace or a folder of traces",
                               "there is no profile to analyse");
    struct pi_analyze_options settled = {0};
    struct pi_selection selection = {0};
    struct pi_error *error = settle_options(options, &settled, &selection);
    if (error)
        return error;
    selection.wants_memory = extras->wants_memory;
    selection.scenario = extras->scenario;
    selection.diagnose = extras->skips_rules ? NULL : pi_diagnose;
    struct pi_report *report = calloc(1, sizeof *report);
    if (!report)
        return pi_error_no_memory();
    report->has_memory = extras->wants_memory;
    selection.counters = &report->sides.counters;
    selection.logs = &report->sides.logs;
    if ((selection.keeper = extras->keeper))
        *extras->keeper = (struct pi_keeper){
            extras->keeper->keep, selection, settled.device ? *settled.device : 0,
            pi_thread_limit(settled.threads), pi_memory_limit(settled.max_memory)};
    error = pi_strings_init(&report->strings)
                ? fill_report(report, paths, path_count, &settled, &selection, extras->team)
                : pi_error_no_memory();
    if (error)
        pi_report_destroy(report);
    else
        *out = report;
    return error;
}
