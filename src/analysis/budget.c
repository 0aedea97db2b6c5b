/* Splits each step, or the window, into compute, exposed communication, exposed copy and idle. */
#include "analysis/places.h"
#include "base/sort.h"

/* Finding a place costs a pass over the contexts, so only this many slow steps get one. */
#define MOST_PLACED_STEPS 100

static struct pi_interval stretch_at(const struct pi_analysis *analysis, size_t index)
{
    const struct pi_summary *summary = analysis->summary;
    if (summary->step_count == 0)
        return analysis->window;
    return (struct pi_interval){summary->steps[index].start, summary->steps[index].end};
}

/*
 * Add to each stretch's `part` the time covered by activities of that part or an earlier one, less
 * what the earlier parts have. The parts come in order of precedence.
 */
static void cover(const struct pi_analysis *analysis, const struct pi_profile_device *device,
                  int part, struct pi_usage *usages, size_t count)
{
    int64_t reach = INT64_MIN;
    size_t index = 0;
    struct pi_interval stretch = stretch_at(analysis, 0);
    for (uint32_t i = device->first_activity; i < device->end_activity && index < count; i++) {
        const struct pi_activity *activity = &analysis->profile->activities.items[i];
        if (activity->end <= reach || pi_activity_part(analysis, activity) > part)
            continue;
        int64_t from = pi_max(activity->start, reach);
        reach = activity->end;
        for (;;) {
            usages[index].ns[part] +=
                pi_max(pi_min(reach, stretch.end) - pi_max(from, stretch.start), 0);
            if (reach <= stretch.end || ++index == count)
                break;
            stretch = stretch_at(analysis, index);
        }
    }
    for (size_t i = 0; i < count; i++)
        for (int earlier = PI_PART_COMPUTE; earlier < part; earlier++)
            usages[i].ns[part] -= usages[i].ns[earlier];
}

/* The median of each part over the counted steps of one class. `values` is scratch. */
static struct pi_usage typical_usage(const struct pi_summary *summary, const struct pi_usage *steps,
                                     enum pi_step_class kind, int64_t *values)
{
    struct pi_usage typical = {0};
    for (int part = 0; part < PI_PART_COUNT; part++) {
        size_t count = 0;
        for (size_t i = 0; i < summary->step_count; i++)
            if (summary->steps[i].kind == kind && pi_step_counts(&summary->steps[i]))
                values[count++] = steps[i].ns[part];
        typical.ns[part] = pi_median(values, count);
    }
    return typical;
}

/* The place that has most more of the cause in this step than in the average one. */
static bool place_excess(struct pi_analysis *analysis, const struct pi_gaps *gaps,
                         const pi_context_times *window_times, int64_t counted_steps,
                         struct pi_step *step)
{
    pi_context_times times = {0};
    struct pi_usage ignored = {0};
    struct pi_place *place = pi_arena_allocate(&analysis->summary->arena, sizeof *place);
    bool succeeded =
        place && pi_attribute_idle(analysis, gaps, (struct pi_interval){step->start, step->end},
                                   &ignored, &times);
    for (size_t i = 0; i < times.count && i < window_times->count; i++)
        times.items[i] = pi_max(times.items[i] - window_times->items[i] / counted_steps, 0);
    if (succeeded) {
        *place = pi_leading_site(analysis, &times, (enum pi_cause)step->excess_part).place;
        step->excess_place = place;
    }
    free(times.items);
    return succeeded;
}

static bool explain_slow_steps(struct pi_analysis *analysis, const struct pi_gaps *gaps,
                               const pi_context_times *window_times, const struct pi_usage *usages)
{
    struct pi_summary *summary = analysis->summary;
    int64_t *values = PI_NEW_ARRAY(int64_t, summary->step_count);
    if (!values)
        return false;
    struct pi_usage typical[PI_STEP_CLASS_COUNT];
    for (enum pi_step_class kind = 0; kind < PI_STEP_CLASS_COUNT; kind++)
        typical[kind] = typical_usage(summary, usages, kind, values);
    size_t slow_count = 0;
    int64_t counted = 0;
    for (size_t i = 0; i < summary->step_count; i++) {
        counted += pi_step_counts(&summary->steps[i]);
        if (summary->steps[i].status == PI_STEP_SLOW)
            values[slow_count++] = summary->steps[i].excess_ns;
    }
    int64_t unplaced_excess =
        slow_count > MOST_PLACED_STEPS
            ? pi_select(values, slow_count, slow_count - MOST_PLACED_STEPS - 1)
            : 0;
    free(values);
    for (size_t i = 0; i < summary->step_count; i++) {
        struct pi_step *step = &summary->steps[i];
        if (step->status != PI_STEP_SLOW)
            continue;
        int64_t most = INT64_MIN;
        for (int part = 0; part < PI_PART_COUNT; part++) {
            int64_t growth = usages[i].ns[part] - typical[step->kind].ns[part];
            step->excess_part = growth > most ? part : step->excess_part;
            most = pi_max(most, growth);
        }
        if (step->excess_part < PI_CAUSE_COUNT && step->excess_ns > unplaced_excess &&
            !place_excess(analysis, gaps, window_times, pi_max(counted, 1), step))
            return false;
    }
    return true;
}

bool pi_measure_track(struct pi_analysis *analysis, const struct pi_profile_device *device,
                      bool explains_steps, struct pi_track *track)
{
    struct pi_summary *summary = analysis->summary;
    size_t count = summary->step_count ? summary->step_count : 1;
    track->steps = pi_arena_allocate(&summary->arena, count * sizeof *track->steps);
    if (!track->steps)
        return false;
    for (int part = PI_PART_COMPUTE; device && part < PI_PART_COUNT; part++)
        cover(analysis, device, part, track->steps, count);
    struct pi_gaps gaps;
    pi_context_times times = {0};
    bool succeeded = pi_find_gaps(analysis, device, &gaps);
    analysis->latency = pi_max(analysis->latency, gaps.latency);
    for (size_t i = 0; i < count && succeeded; i++) {
        bool counts = summary->step_count == 0 || pi_step_counts(&summary->steps[i]);
        succeeded = pi_attribute_idle(analysis, &gaps, stretch_at(analysis, i), &track->steps[i],
                                      counts ? &times : NULL);
        if (counts)
            pi_usage_add(&track->usage, &track->steps[i]);
    }
    succeeded =
        succeeded && (!explains_steps || explain_slow_steps(analysis, &gaps, &times, track->steps));
    if (succeeded)
        pi_list_sites(analysis, &times, track);
    free(gaps.list.items);
    free(times.items);
    return succeeded;
}
