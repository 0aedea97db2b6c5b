/* What is wrong with the profile. */
#include <inttypes.h>

#include "base/text.h"
#include "job/job.h"

/* Below these shares, a fault changes no figure that the report shows. */
#define LEAST_MISSING_SHARE 0.01
#define LEAST_PROFILER_SHARE 0.02
#define LEAST_HOST_LOSS 0.10
/* Less work than this outside the steps is usual: set-up, and the edges of a recording. */
#define LEAST_OUTSIDE_SHARE 0.25
/* The order of what tracing one Python call costs. It only decides whether to warn. */
#define FRAME_COST PI_US

struct total {
    struct pi_damage damage;
    struct pi_coverage coverage;
    uint64_t events_before_cuts;
    int64_t recorded_ns;
    bool holds_secret;
};

/* The summaries, and then the files of counters and telemetry. NULL past the last. */
static const struct pi_summary *file_at(const struct pi_report *report, size_t index)
{
    if (index < report->summaries.count)
        return &report->summaries.items[index];
    index -= report->summaries.count;
    return index < report->sides.files.count ? &report->sides.files.items[index] : NULL;
}

static struct total add_up(const struct pi_report *report)
{
    struct total total = {.holds_secret = report->left_out_holds_secret};
    const struct pi_summary *summary;
    for (size_t i = 0; (summary = file_at(report, i)); i++) {
        const struct pi_damage *damage = &summary->damage;
        const struct pi_coverage *coverage = &summary->coverage;
        total.damage.repairs += damage->repairs;
        total.damage.lost_events += damage->lost_events;
        total.damage.dropped_events += damage->dropped_events;
        total.damage.repeated_events += damage->repeated_events;
        total.damage.unsupported_events += damage->unsupported_events;
        total.damage.foreign_events += damage->foreign_events;
        total.damage.shed_events += damage->shed_events;
        total.damage.is_truncated |= damage->is_truncated;
        total.damage.shed_threads |= damage->shed_threads;

        total.coverage.frames += coverage->frames;
        total.coverage.activities += coverage->activities;
        total.coverage.launches += coverage->launches;
        pi_accumulate(&total.recorded_ns, summary->end - summary->start);
        total.coverage.orphan_launches += coverage->orphan_launches;
        total.coverage.unlinked_activities += coverage->unlinked_activities;
        total.coverage.clipped_activities += coverage->clipped_activities;
        pi_accumulate(&total.coverage.clipped_ns, coverage->clipped_ns);

        total.events_before_cuts += damage->is_truncated ? coverage->events : 0;
        total.holds_secret |= summary->holds_secret;
    }
    return total;
}

/* "The file", or the first affected file and how many more. NULL when none is affected. */
static const char *files_where(struct pi_report *report, bool (*affects)(const struct pi_summary *))
{
    const char *first = NULL;
    size_t others = 0;
    const char *previous = NULL;
    const struct pi_summary *summary;
    for (size_t i = 0; (summary = file_at(report, i)); i++) {
        if (!affects(summary) || summary->path == previous)
            continue;
        others += first != NULL;
        first = first ? first : pi_base_name(summary->path);
        previous = summary->path;
    }
    if (first && !report->has_many_inputs)
        return "The file";
    return others ? pi_report_format(report, "%s (like %zu more)", first, others) : first;
}

static bool is_truncated(const struct pi_summary *summary)
{
    return summary->damage.is_truncated && !summary->damage.hit_event_limit;
}

static bool hit_event_limit(const struct pi_summary *summary)
{
    return summary->damage.hit_event_limit;
}

static bool is_corrupt(const struct pi_summary *summary)
{
    return summary->damage.is_corrupt;
}

static bool has_trailing_data(const struct pi_summary *summary)
{
    return summary->damage.has_trailing_data;
}

static bool has_views(const struct pi_summary *summary)
{
    return summary->damage.unread_tables > 0;
}

static bool has_unread_samples(const struct pi_summary *summary)
{
    return summary->damage.has_unread_samples;
}

static bool has_stale_companions(const struct pi_summary *summary)
{
    return summary->damage.stale_companions > 0;
}

static bool has_rounded_times(const struct pi_summary *summary)
{
    return summary->damage.has_rounded_times;
}

static bool is_repaired(const struct pi_summary *summary)
{
    const struct pi_damage *damage = &summary->damage;
    return damage->repairs + damage->lost_events + damage->repeated_events > 0;
}

static bool holds_secret(const struct pi_summary *summary)
{
    return summary->holds_secret;
}

#define COUNTED(count) pi_format_count(count).text, pi_plural(count)

static void warn_of_damage(struct pi_report *report, const struct total *total)
{
    const struct pi_damage *damage = &total->damage;
    const char *files = files_where(report, is_truncated);
    if (files)
        pi_report_warn(report, "truncated",
                       pi_report_format(report,
                                        "%s is cut off: the %s event%s before the cut are "
                                        "analysed, and the rest is lost.",
                                        files, COUNTED(total->events_before_cuts)));
    if ((files = files_where(report, hit_event_limit)))
        pi_report_warn(
            report, "truncated",
            pi_report_format(report,
                             "%s has reached its profiler's limit of events, and lacks the rest. "
                             "Profile fewer steps, or give the .xplane.pb in place of its JSON.",
                             files));
    if ((files = files_where(report, is_corrupt)))
        pi_report_warn(report, "repaired-input",
                       pi_report_format(report,
                                        "%s fails its compression's check, so some figures "
                                        "may be wrong. Copy it again.",
                                        files));
    if ((files = files_where(report, is_repaired))) {
        const char *lost =
            pi_report_format(report, "%s event%s lost", COUNTED(damage->lost_events));
        if (damage->repairs > 0)
            lost =
                pi_report_format(report, "%s fault%s repaired, %s", COUNTED(damage->repairs), lost);
        if (damage->repeated_events > 0)
            lost = pi_report_format(report, "%s, %s repeated event%s dropped", lost,
                                    COUNTED(damage->repeated_events));
        pi_report_warn(report, "repaired-input",
                       pi_report_format(report, "%s is damaged: %s.", files, lost));
    }
    if (damage->dropped_events > 0 &&
        pi_text_compare(report->summaries.items[0].format, "profileinsight-timeline") == 0)
        pi_report_warn(report, "dropped-events",
                       pi_report_format(report,
                                        "The timeline lacks the last %s call%s, past "
                                        "PROFILEINSIGHT_MAX_CALLS, so this is of the run's "
                                        "beginning. The call tree has all.",
                                        COUNTED(damage->dropped_events)));
    else if (damage->dropped_events > 0)
        pi_report_warn(
            report, "dropped-events",
            pi_report_format(
                report,
                "The recording lacks %s event%s that came faster than it could keep them, "
                "so some time may be put down to the wrong cause.",
                COUNTED(damage->dropped_events)));
    if ((files = files_where(report, has_views)))
        pi_report_warn(report, "unread-tables",
                       pi_report_format(report,
                                        "%s has views in place of some tables. They are not read, "
                                        "since a view may never end: export it again.",
                                        files));
    if ((files = files_where(report, has_unread_samples)))
        pi_report_warn(report, "unreadable-file",
                       pi_report_format(report,
                                        "%s has samples beside it that cannot be read, so idle "
                                        "time may lack its place and cause: copy them again.",
                                        files));
    if ((files = files_where(report, has_stale_companions)))
        pi_report_warn(
            report, "skipped-file",
            pi_report_format(report,
                             "%s shares its prefix with files of another run, which are left out.",
                             files));
    if ((files = files_where(report, has_rounded_times)))
        pi_report_warn(
            report, "rounded-times",
            pi_report_format(report,
                             "%s has lost the last digits of its times, as in a spreadsheet, so "
                             "short kernels and gaps are inexact. Use the profiler's own file.",
                             files));
    if ((files = files_where(report, has_trailing_data)))
        pi_report_warn(report, "repaired-input",
                       pi_report_format(report,
                                        "%s goes on after its trace ends, and that part is "
                                        "not read. Keep each trace in a file of its own.",
                                        files));
}

static void warn_of_gaps(struct pi_report *report, const struct total *total)
{
    const struct pi_coverage *coverage = &total->coverage;
    double unknown = report->overview.shares[PI_CAUSE_UNKNOWN];
    if (total->damage.unsupported_events > 0)
        pi_report_warn(report, "missing-device-events",
                       pi_report_format(report,
                                        "%s event%s of a device that this release does not "
                                        "read are left out.",
                                        COUNTED(total->damage.unsupported_events)));
    else if (coverage->orphan_launches > 0 &&
             (coverage->activities == 0 || unknown >= LEAST_MISSING_SHARE))
        pi_report_warn(report, "missing-device-events",
                       pi_report_format(report,
                                        "The GPU's work is missing for %s of %s launches, so it "
                                        "may be busy where it looks idle.%s",
                                        pi_format_count(coverage->orphan_launches).text,
                                        pi_format_count(coverage->launches).text,
                                        coverage->activities > 0
                                            ? ""
                                            : " Look for a CUPTI or ROCm error in the job's log."));
    if (total->damage.foreign_events > 0)
        pi_report_warn(
            report, "unknown-events",
            pi_report_format(report,
                             "%s span%s of a category that this release does not know %s left out.",
                             COUNTED(total->damage.foreign_events),
                             total->damage.foreign_events == 1 ? "is" : "are"));
    if (coverage->unlinked_activities > 0 && unknown >= LEAST_MISSING_SHARE)
        pi_report_warn(report, "missing-launches",
                       pi_report_format(report,
                                        "The launch is missing for %s of %s kernels and copies, so "
                                        "the idle time before them has no known cause.",
                                        pi_format_count(coverage->unlinked_activities).text,
                                        pi_format_count(coverage->activities).text));
    if (coverage->clipped_activities > 0)
        pi_report_warn(
            report, "clipped-durations",
            pi_report_format(report, "Clipped %s duration%s that overran later work, by %s in all.",
                             COUNTED(coverage->clipped_activities),
                             pi_format_duration(coverage->clipped_ns).text));
}

static void warn_of_overhead(struct pi_report *report, const struct total *total)
{
    double share = report->overview.shares[PI_CAUSE_PROFILER];
    const char *message = NULL;
    double tracing = pi_share((int64_t)total->coverage.frames * FRAME_COST, total->recorded_ns);
    if (tracing >= LEAST_PROFILER_SHARE && report->host_loss >= LEAST_HOST_LOSS)
        message =
            pi_report_format(report,
                             "Tracing %s Python call%s slowed the host, so the GPU waits less "
                             "in real runs. --step-time corrects for that.",
                             COUNTED(total->coverage.frames));
    else if (share >= LEAST_PROFILER_SHARE)
        message = pi_report_format(report,
                                   "The profiler's own work takes %s of the time, which real runs "
                                   "do not spend.",
                                   pi_format_percent(share).text);
    else if (report->bound == PI_BOUND_HOST &&
             report->overview.shares[PI_CAUSE_LAUNCH] >= LEAST_HOST_LOSS)
        message = "Profiling slows each operator and launch, so the GPU waits less in real runs. "
                  "Compare with an unprofiled step's time.";
    if (message)
        pi_report_warn(report, "profiler-overhead", message);
}

/* A verdict on a moment's device work says little of a job that ran mostly on the host. */
static void warn_of_short_window(struct pi_report *report, const struct total *total)
{
    const struct pi_overview *overview = &report->overview;
    int64_t recorded = total->recorded_ns / (int64_t)report->summaries.count;
    if (report->steps.source || report->has_host || report->lacks_timeline ||
        overview->device_count == 0 || pi_damage_cuts_short(&total->damage) ||
        overview->period_ns + overview->start_up_ns > recorded / 4)
        return;
    pi_report_warn(
        report, "short-window",
        pi_report_format(report,
                         "The GPU's work spans only %s of the %s recorded. The rest is host work, "
                         "which this verdict leaves out.",
                         pi_format_duration(overview->period_ns + overview->start_up_ns).text,
                         pi_format_duration(recorded).text));
}

static void warn_of_work_outside(struct pi_report *report)
{
    const struct pi_summary *worst = report->summaries.items;
    for (size_t i = 1; i < report->summaries.count; i++)
        if (report->summaries.items[i].outside.share > worst->outside.share)
            worst = &report->summaries.items[i];
    const struct pi_outside_steps *outside = &worst->outside;
    if (outside->share < LEAST_OUTSIDE_SHARE)
        return;
    const char *when = "";
    if (outside->before_ns > 0)
        when = pi_report_format(report, "the %s before the first%s",
                                pi_format_duration(outside->before_ns).text,
                                outside->after_ns > 0 ? " and " : "");
    if (outside->after_ns > 0)
        when = pi_report_format(report, "%sthe %s after the last", when,
                                pi_format_duration(outside->after_ns).text);
    const char *whose = report->overview.rank_count > 1
                            ? pi_report_format(report, "rank %" PRId64 "'s", worst->origin.rank)
                            : "the";
    pi_report_warn(report, "work-outside-steps",
                   pi_report_format(report, "%s of %s GPU work is in no step, and is left out: %s.",
                                    pi_format_percent(outside->share).text, whose, when));
}

static void warn_of_step_time(struct pi_report *report, int64_t step_ns)
{
    double ratio = report->plan.period_ns / (double)step_ns;
    if (report->plan.diagnosis && (ratio > 1.1 || ratio < 0.9))
        pi_report_warn(
            report, "step-time-mismatch",
            pi_report_format(report,
                             "The profiler's cost cannot explain a step of %s: the nearest that "
                             "this profile allows is %s, which the savings use.",
                             pi_format_duration(step_ns).text,
                             pi_format_duration((int64_t)report->plan.period_ns).text));
}

static void warn_of_memory(struct pi_report *report, const struct pi_damage *damage, uint64_t limit)
{
    if (damage->shed_events > 0)
        pi_report_warn(report, "memory-limit",
                       pi_report_format(report,
                                        "To stay within %" PRIu64 " MiB, only the first steps are "
                                        "analysed, and %s later event%s left out, also from the "
                                        "totals. Raise --max-memory to read all.",
                                        limit / PI_MIB, COUNTED(damage->shed_events)));
    else if (damage->shed_threads)
        pi_report_warn(report, "memory-limit",
                       pi_report_format(report,
                                        "To stay within %" PRIu64 " MiB, fewer threads were used. "
                                        "The result is complete.",
                                        limit / PI_MIB));
}

void pi_add_warnings(struct pi_report *report, const struct pi_analyze_options *options)
{
    struct total total = add_up(report);
    const char *files = files_where(report, holds_secret);
    if (total.holds_secret)
        pi_report_warn(report, "secrets-in-profile",
                       pi_report_format(report,
                                        "%s seems to hold an access token or password. Do not "
                                        "share it; if you have, revoke the secret.",
                                        files ? files : "A file that is left out"));
    warn_of_damage(report, &total);
    warn_of_memory(report, &total.damage, pi_memory_limit(options->max_memory));
    warn_of_gaps(report, &total);
    warn_of_short_window(report, &total);
    warn_of_work_outside(report);
    int64_t step_ns = options->step_time_ns > 0 || options->range
                          ? options->step_time_ns
                          : report->summaries.items[0].origin.unprofiled_step_ns;
    if (step_ns > 0)
        warn_of_step_time(report, step_ns);
    else
        warn_of_overhead(report, &total);
}
