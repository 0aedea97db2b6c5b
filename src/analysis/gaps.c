/* Finds the stretches in which a device runs nothing. */
#include "analysis/idle.h"
#include "base/sort.h"

#define USUAL_LATENCY (10 * PI_US)
#define FEWEST_LATENCY_SAMPLES 8

/* Some drivers take longer than the usual latency, as launches into an idle device show. */
static void calibrate(const struct pi_profile *profile, struct pi_gaps *gaps)
{
    int64_t delays[1024];
    size_t count = 0;
    size_t stride = gaps->list.count / PI_COUNT(delays) + 1;
    for (size_t i = 1; i + 1 < gaps->list.count && count < PI_COUNT(delays); i += stride) {
        const struct pi_gap *gap = &gaps->list.items[i];
        const struct pi_activity *next = &profile->activities.items[gap->next];
        if (next->launch != PI_NONE && profile->spans.start[next->launch] >= gap->start)
            delays[count++] = next->start - pi_launch_return(profile, next);
    }
    int64_t measured = count >= FEWEST_LATENCY_SAMPLES ? 2 * pi_median(delays, count) : 0;
    gaps->latency = pi_max(USUAL_LATENCY, pi_min(measured, PI_LONGEST_LATENCY));
}

bool pi_find_gaps(const struct pi_analysis *analysis, const struct pi_profile_device *device,
                  struct pi_gaps *gaps)
{
    *gaps = (struct pi_gaps){.is_host = !device};
    const struct pi_activity *activities = analysis->profile->activities.items;
    if (device && !PI_RESERVE(&gaps->list, device->end_activity - device->first_activity + 1))
        return false;
    struct pi_gap gap = {.start = INT64_MIN, .previous = PI_NONE};
    for (uint32_t i = device ? device->first_activity : 0; device && i < device->end_activity;
         i++) {
        gap.end = activities[i].start;
        gap.next = i;
        if (gap.end > gap.start && !PI_PUSH(&gaps->list, gap))
            return false;
        if (activities[i].end >= gap.start) {
            gap.start = activities[i].end;
            gap.previous = i;
        }
    }
    gap.end = INT64_MAX;
    gap.next = PI_NONE;
    if (!PI_PUSH(&gaps->list, gap))
        return false;
    calibrate(analysis->profile, gaps);
    return true;
}
