/* Runs the stages that reduce one profile to its summary. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/places.h"

#define MOST_STEP_BUDGETS 4000000

static struct pi_totals total_up(const struct pi_profile *profile,
                                 const struct pi_profile_device *device)
{
    struct pi_totals totals = {0};
    int64_t reach = INT64_MIN;
    for (uint32_t i = device->first_activity; i < device->end_activity; i++) {
        const struct pi_activity *activity = &profile->activities.items[i];
        bool is_kernel = activity->kind == PI_ACTIVITY_KERNEL;
        totals.kernel_count += is_kernel;
        totals.copy_count += activity->kind == PI_ACTIVITY_COPY;
        pi_accumulate(&totals.kernel_ns, is_kernel ? activity->end - activity->start : 0);
        totals.busy_ns += pi_max(activity->end - pi_max(activity->start, reach), 0);
        reach = pi_max(reach, activity->end);
    }
    return totals;
}

static bool is_selected(const struct pi_analysis *analysis, const struct pi_profile_device *device)
{
    return !analysis->selection->device || *analysis->selection->device == device->id;
}

static struct pi_peaks peaks_of(const struct pi_analysis *analysis,
                                const struct pi_profile_device *device)
{
    const struct pi_peaks *known =
        pi_recognise_gpu(pi_profile_text(analysis->profile, device->name), device->generation,
                         device->processors, device->memory);
    struct pi_peaks peaks = pi_override_peaks(known, &analysis->selection->peaks);
    peaks.bandwidth =
        peaks.bandwidth > 0 ? peaks.bandwidth : pi_at_most(pi_at_least(device->bandwidth, 0), 1e6);
    return peaks;
}

/* Before any duration is clipped, since totals are the file's own. */
static bool list_tracks(struct pi_analysis *analysis)
{
    const struct pi_profile *profile = analysis->profile;
    struct pi_summary *summary = analysis->summary;
    summary->tracks =
        pi_arena_allocate(&summary->arena, (profile->devices.count + 1) * sizeof *summary->tracks);
    if (!summary->tracks)
        return false;
    summary->is_host_only = profile->devices.count == 0;
    summary->track_count = summary->is_host_only && profile->spans.count > 0;
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct pi_profile_device *device = &profile->devices.items[i];
        if (is_selected(analysis, device))
            summary->tracks[summary->track_count++] =
                (struct pi_track){.id = device->id,
                                  .name = pi_publish_name(analysis, device->name),
                                  .totals = total_up(profile, device),
                                  .peaks = peaks_of(analysis, device)};
    }
    return true;
}

static bool measure_tracks(struct pi_analysis *analysis)
{
    const struct pi_profile *profile = analysis->profile;
    struct pi_track *track = analysis->summary->tracks;
    if (analysis->summary->is_host_only)
        return analysis->summary->track_count == 0 || pi_measure_track(analysis, NULL, true, track);
    const struct pi_profile_device *busiest = pi_busiest_device(profile);
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct pi_profile_device *device = &profile->devices.items[i];
        bool explains_steps = device == busiest || analysis->selection->device;
        if (is_selected(analysis, device) &&
            !pi_measure_track(analysis, device, explains_steps, track++))
            return false;
    }
    return true;
}

/* PyTorch's own handler names its files "HOST_PID.TIME.pt.trace.json". */
static void name_host(struct pi_analysis *analysis)
{
    struct pi_summary *summary = analysis->summary;
    struct pi_origin *origin = &summary->origin;
    summary->host_name = pi_publish_name(analysis, origin->host_name);
    char ending[32];
    snprintf(ending, sizeof ending, "_%" PRId64 ".", origin->process);
    const char *name = summary->path && strrchr(summary->path, '/')
                           ? strrchr(summary->path, '/') + 1
                           : summary->path;
    const char *end = name && strstr(name, ".pt.trace.json") ? strstr(name, ending) : NULL;
    if (!origin->host && end && end > name && origin->process > 0) {
        summary->host_name = pi_publish(analysis, name, (size_t)(end - name));
        origin->host = pi_hash_bytes(name, (size_t)(end - name)) | 1;
    }
    summary->clock = origin->host ? origin->host + 2 * (uint64_t)pi_is_dated(summary->start) : 0;
}

static void forget_times(struct pi_summary *summary)
{
    for (size_t i = 0; i < summary->track_count; i++) {
        summary->tracks[i].totals.kernel_ns = summary->tracks[i].totals.busy_ns = 0;
        summary->tracks[i].usage = (struct pi_usage){0};
    }
    for (size_t i = 0; i < summary->kernel_count; i++)
        summary->kernels[i].total_ns = summary->kernels[i].max_ns = 0;
    for (size_t i = 0; i < summary->match_count; i++)
        summary->matches[i].total_ns = 0;
    summary->diagnosis.period_ns = 0;
}

/* Once contexts are assigned only exports need them, and the peak of memory is still to come. */
static void free_exported_columns(struct pi_spans *spans)
{
    free(spans->id);
    free(spans->sequence);
    free(spans->stack);
    spans->id = spans->sequence = spans->stack = NULL;
}

void pi_analysis_deinit(struct pi_analysis *analysis)
{
    void *arrays[] = {
        analysis->roles,           analysis->is_span_name,          analysis->activity_rows,
        analysis->kernel_roles,    analysis->captures.items,        analysis->device_waits.items,
        analysis->span_contexts,   analysis->span_launches,         analysis->issues,
        analysis->orphans.items,   analysis->step_issue_ends.items, analysis->activity_matches,
        analysis->exchange_sources};
    for (size_t i = 0; i < PI_COUNT(arrays); i++)
        free(arrays[i]);
    for (size_t i = 0; i < PI_ANCHOR_COUNT; i++)
        free(analysis->anchors[i].items);
    for (size_t i = 0; i < PI_CAUSE_COUNT; i++)
        free(analysis->overlays[i].items);
    pi_keys_deinit(&analysis->contexts);
}

struct pi_error *pi_summarise(struct pi_profile *profile, const struct pi_selection *selection,
                              struct pi_strings *job_strings, struct pi_summary *summary)
{
    summary->format = profile->format;
    summary->origin = profile->origin;
    summary->start = profile->start + profile->origin.clock_offset;
    summary->end = profile->end + profile->origin.clock_offset;
    summary->damage = profile->damage;
    summary->coverage.events =
        profile->spans.count + profile->activities.count + profile->markers.count;
    summary->holds_secret = profile->holds_secret;
    summary->lacks_timeline = profile->lacks_timeline;
    summary->lacks_durations = profile->lacks_durations;
    struct pi_analysis analysis = {
        .profile = profile, .selection = selection, .summary = summary, .job_strings = job_strings};
    name_host(&analysis);
    pi_list_cpu_sites(&analysis);
    bool succeeded = list_tracks(&analysis) && pi_survey(&analysis) &&
                     pi_trace_launches(&analysis) && pi_assign_contexts(&analysis) &&
                     (profile->lacks_timeline || pi_find_steps(&analysis));
    if (!selection->keeper)
        free_exported_columns(&profile->spans);
    bool is_too_wide = summary->step_count * summary->track_count > MOST_STEP_BUDGETS;
    succeeded =
        succeeded && !is_too_wide && (summary->step_count > 0 || pi_find_window(&analysis)) &&
        measure_tracks(&analysis) && pi_record_captures(&analysis) &&
        pi_tabulate_kernels(&analysis) && pi_measure_memory(&analysis) &&
        pi_match_counters(&analysis) && pi_match_logs(&analysis) && pi_list_exchanges(&analysis) &&
        (!selection->diagnose || selection->diagnose(&analysis));
    pi_analysis_deinit(&analysis);
    if (profile->lacks_durations)
        forget_times(summary);
    if (is_too_wide)
        return pi_error_create(PI_ERROR_LIMIT,
                               "choose a device with --device, or longer steps with --range",
                               "its steps times its devices pass %d", MOST_STEP_BUDGETS);
    return pi_error_unless_allocated(succeeded && !analysis.is_out_of_memory);
}
