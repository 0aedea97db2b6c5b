/* Adds up the summaries: each device over its captures, and the steps over all ranks. */
#include "analysis/places.h"
#include "base/sort.h"
#include "job/job.h"

/* A device with less than this share of the busiest one's work has no say in the verdict. */
#define MARGINAL_SHARE 0.02

void pi_add_sites(struct pi_report *report, pi_sites *sum, const struct pi_site *sites,
                  size_t count)
{
    size_t known = sum->count;
    for (const struct pi_site *site = sites; count-- > 0; site++) {
        size_t i = 0;
        while (i < known && (sum->items[i].cause != site->cause ||
                             pi_compare_places(&sum->items[i].place, &site->place) != 0))
            i++;
        if (i < known)
            pi_accumulate(&sum->items[i].ns, site->ns);
        else
            report->is_out_of_memory |= !PI_PUSH(sum, *site);
    }
}

static void add_track(struct pi_report *report, struct pi_job_device *device,
                      const struct pi_summary *summary, const struct pi_track *track)
{
    bool are_ranges = summary->lacks_timeline && report->sides.come_from_trace;
    device->totals.kernel_count += are_ranges ? 0 : track->totals.kernel_count;
    device->totals.copy_count += track->totals.copy_count;
    pi_accumulate(&device->totals.kernel_ns, track->totals.kernel_ns);
    pi_accumulate(&device->totals.busy_ns, track->totals.busy_ns);
    pi_usage_add(&device->usage, &track->usage);
    for (size_t i = 0; i < summary->step_count; i++)
        device->step_count += pi_step_counts(&summary->steps[i]);
    pi_add_sites(report, &device->sites, track->sites, track->site_count);
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++) {
        struct pi_site *lead = &device->leads[cause];
        if (pi_compare_places(&lead->place, &track->leads[cause].place) == 0)
            pi_accumulate(&lead->ns, track->leads[cause].ns);
        else if (track->leads[cause].ns > lead->ns)
            *lead = track->leads[cause];
    }
}

/* NULL when memory runs out. A rank's devices are the last in the list. */
static struct pi_job_device *device_for(struct pi_report *report, int64_t rank,
                                        const struct pi_track *track)
{
    for (size_t i = report->devices.count; i > 0; i--) {
        struct pi_job_device *device = &report->devices.items[i - 1];
        if (device->device.rank != rank)
            break;
        if (device->device.id == track->id)
            return device;
    }
    if (!PI_PUSH(&report->devices,
                 (struct pi_job_device){.device = {rank, track->id, track->name, NULL}}))
        return NULL;
    return &report->devices.items[report->devices.count - 1];
}

static void complete_device(struct pi_report *report, struct pi_job_device *device)
{
    const int64_t *ns = device->usage.ns;
    device->budget = (struct pi_budget){pi_usage_window(&device->usage), ns[PI_PART_COMPUTE],
                                        ns[PI_PART_COMMUNICATION], ns[PI_PART_COPY],
                                        pi_usage_idle(&device->usage)};
    device->device.budget = report->summaries.items[0].lacks_timeline ? NULL : &device->budget;
    size_t count = device->sites.count;
    if (count > 1)
        qsort(device->sites.items, count, sizeof(struct pi_site), pi_compare_sites);
    device->public_sites = pi_arena_allocate(&report->arena, count * sizeof *device->public_sites);
    report->is_out_of_memory |= !device->public_sites;
    for (size_t i = 0; device->public_sites && i < count; i++) {
        const struct pi_site *site = &device->sites.items[i];
        device->public_sites[i] = (struct pi_idle_site){site->cause, site->ns, &site->place};
    }
}

static int64_t busy_of(const struct pi_job_device *device)
{
    return device->budget.window_ns - device->budget.idle_ns;
}

static void merge_devices(struct pi_report *report)
{
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->track_count; k++) {
            const struct pi_track *track = &summary->tracks[k];
            struct pi_job_device *device = summary->is_host_only
                                               ? &report->host
                                               : device_for(report, summary->origin.rank, track);
            report->has_host |= summary->is_host_only;
            report->is_out_of_memory |= !device;
            if (device)
                add_track(report, device, summary, track);
        }
    }
    complete_device(report, &report->host);
    struct pi_job_device *devices = report->devices.items;
    for (size_t first = 0, end = 0; first < report->devices.count; first = end) {
        int64_t most = 0;
        for (;
             end < report->devices.count && devices[end].device.rank == devices[first].device.rank;
             end++) {
            complete_device(report, &devices[end]);
            most = pi_max(most, busy_of(&devices[end]));
        }
        for (size_t i = first; i < end; i++)
            devices[i].is_marginal = (double)busy_of(&devices[i]) < MARGINAL_SHARE * (double)most;
    }
}

static struct pi_step_stats measure_class(struct pi_report *report, enum pi_step_class kind)
{
    struct pi_step_stats stats = {0};
    PI_VECTOR(int64_t) durations = {0};
    int64_t total = 0;
    size_t of_rank = 0;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        of_rank = i > 0 && summary[-1].origin.rank == summary->origin.rank ? of_rank : 0;
        for (size_t k = 0; k < summary->step_count; k++) {
            const struct pi_step *step = &summary->steps[k];
            if (step->kind != kind || !pi_step_counts(step))
                continue;
            report->is_out_of_memory |= !PI_PUSH(&durations, step->end - step->start);
            pi_accumulate(&total, step->end - step->start);
            stats.worst_ns = pi_max(stats.worst_ns, step->end - step->start);
            stats.count = ++of_rank > stats.count ? of_rank : stats.count;
        }
    }
    stats.mean_ns = durations.count ? total / (int64_t)durations.count : 0;
    stats.median_ns = pi_median(durations.items, durations.count);
    free(durations.items);
    return stats;
}

static int compare_slow_steps(const void *a, const void *b)
{
    const struct pi_job_step *left = a;
    const struct pi_job_step *right = b;
    int order = pi_compare(right->step->excess_ns, left->step->excess_ns);
    order = order ? order : pi_compare(left->rank, right->rank);
    return order ? order : pi_compare(left->step->start, right->step->start);
}

static void merge_steps(struct pi_report *report)
{
    struct pi_job_steps_summary *steps = &report->steps;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        if (!steps->source) {
            steps->source = summary->step_source;
            steps->is_inferred = summary->steps_are_inferred;
            steps->are_ranges = summary->steps_are_ranges;
        }
        for (size_t k = 0; k < summary->step_count; k++) {
            const struct pi_step *step = &summary->steps[k];
            pi_job_steps *list = step->status == PI_STEP_SLOW ? &steps->slow : &steps->set_aside;
            if (step->status != PI_STEP_STEADY && step->status != PI_STEP_UNSELECTED)
                report->is_out_of_memory |=
                    !PI_PUSH(list, (struct pi_job_step){summary->origin.rank, step});
        }
    }
    if (steps->slow.count > 1)
        qsort(steps->slow.items, steps->slow.count, sizeof(struct pi_job_step), compare_slow_steps);
    for (enum pi_step_class kind = 0; kind < PI_STEP_CLASS_COUNT; kind++) {
        steps->classes[kind] = measure_class(report, kind);
        if (steps->classes[kind].count > steps->classes[steps->main_class].count)
            steps->main_class = kind;
    }
}

void pi_merge_summaries(struct pi_report *report)
{
    merge_devices(report);
    merge_steps(report);
}
