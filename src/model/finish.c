/* Turns the collected events into a profile. */
#include "base/machine.h"
#include "base/sort.h"
#include "model/arrange.h"

#define MOST_DEVICES 1024

static void measure_extent(struct pi_profile *profile)
{
    int64_t start = INT64_MAX;
    int64_t end = INT64_MIN;
    for (size_t i = 0; i < profile->spans.count; i++) {
        start = pi_min(start, profile->spans.start[i]);
        end = pi_max(end, profile->spans.end[i]);
    }
    for (size_t i = 0; i < profile->activities.count; i++) {
        start = pi_min(start, profile->activities.items[i].start);
        end = pi_max(end, profile->activities.items[i].end);
    }
    profile->start = start <= end ? start : 0;
    profile->end = start <= end ? end : 0;
}

/* Profilers write a time of zero, or garbage, for records that they did not complete. */
static bool drop_misdated(struct pi_builder *builder)
{
    struct pi_profile *profile = builder->profile;
    measure_extent(profile);
    bool is_sound = profile->start > 0 && profile->end - profile->start < PI_LONGEST_PROFILE;
    for (size_t i = 0; i < profile->markers.count; i++)
        is_sound &= llabs(profile->markers.items[i].start - profile->start) < PI_LONGEST_PROFILE;
    if (is_sound)
        return true;
    int64_t *starts = PI_NEW_ARRAY(int64_t, profile->spans.count + profile->activities.count);
    if (!starts)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < profile->spans.count; i++)
        starts[count++] = profile->spans.start[i];
    for (size_t i = 0; i < profile->activities.count; i++)
        starts[count++] = profile->activities.items[i].start;
    int64_t middle = pi_median(starts, count);
    int64_t first_dated = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        first_dated = starts[i] > 0 ? pi_min(first_dated, starts[i]) : first_dated;
    free(starts);
    /* A clock that really starts at zero has other events soon after. */
    bool zero_is_stray = middle > 0 && first_dated > PI_HOUR;
    int64_t earliest = pi_max(middle - PI_LONGEST_PROFILE, zero_is_stray ? 1 : INT64_MIN);
    uint64_t dropped = pi_builder_keep_between(builder, earliest, middle + PI_LONGEST_PROFILE);
    profile->damage.lost_events += count > 0 ? dropped : 0;
    measure_extent(profile);
    return true;
}

static int compare_markers(const void *a, const void *b)
{
    const struct pi_marker *left = a;
    const struct pi_marker *right = b;
    int order = pi_compare(left->start, right->start);
    order = order ? order : pi_compare(left->end, right->end);
    order = order ? order : pi_compare(left->kind, right->kind);
    return order ? order : pi_compare(left->number, right->number);
}

static int64_t busiest_process(const struct pi_profile *profile)
{
    int64_t process = 0;
    uint32_t most = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct pi_thread *thread = &profile->threads.items[i];
        if (thread->end_span - thread->first_span > most) {
            most = thread->end_span - thread->first_span;
            process = thread->process;
        }
    }
    return process;
}

static bool arrange(void *builder, size_t part)
{
    return part == 0 ? pi_arrange_spans(builder) : pi_arrange_activities(builder);
}

struct pi_error *pi_builder_finish(struct pi_builder *builder)
{
    struct pi_profile *profile = builder->profile;
    profile->has_spare_thread = builder->threads > 1 && !profile->damage.shed_threads;
    pi_builder_trim(builder);
    if (!drop_misdated(builder) ||
        !pi_parallel_for(profile->has_spare_thread ? 2 : 1, 2, arrange, builder) ||
        !pi_link_launches(profile))
        return pi_error_no_memory();
    if (profile->devices.count > MOST_DEVICES)
        return pi_error_create(PI_ERROR_LIMIT, "give one profile for each process",
                               "it holds work of more than %d devices", MOST_DEVICES);
    if (profile->markers.count > 0)
        qsort(profile->markers.items, profile->markers.count, sizeof *profile->markers.items,
              compare_markers);
    profile->origin.process = busiest_process(profile);
    uint16_t worker = pi_builder_next_worker(builder, 0);
    if (worker) {
        const struct pi_process *process = &builder->processes.items[worker - 1];
        profile->origin.process = process->id;
        profile->origin.rank = process->rank >= 0 ? process->rank : profile->origin.rank;
        profile->origin.has_rank |= process->rank >= 0;
        const char *host = pi_profile_text(profile, process->host_name);
        profile->origin.host_name = *host ? process->host_name : profile->origin.host_name;
        profile->origin.host = *host ? pi_hash_bytes(host, strlen(host)) | 1 : profile->origin.host;
    }
    return NULL;
}
