/* Averages the devices into one, and finds the places and kernels that matter most. */
#include "job/job.h"
#include "job/kernel_groups.h"
#include "job/roofline.h"

static void add_device(struct pi_overview *overview, const struct pi_job_device *device,
                       double *period, int64_t *most_of_cause)
{
    int64_t window = device->budget.window_ns;
    for (int part = 0; part < PI_PART_COUNT; part++)
        overview->shares[part] += pi_share(device->usage.ns[part], window);
    overview->stalled_share += pi_share(device->usage.stalled_ns, window);
    *period += (double)window / (double)(device->step_count ? device->step_count : 1);
    if (overview->device_count++ == 0)
        overview->device_name = device->device.name;
    else if (overview->device_name != device->device.name)
        overview->device_name = NULL;
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++) {
        if (device->usage.ns[cause] <= most_of_cause[cause])
            continue;
        most_of_cause[cause] = device->usage.ns[cause];
        overview->leads[cause].site = &device->leads[cause];
        overview->leads[cause].share = pi_share(device->leads[cause].ns, device->usage.ns[cause]);
        overview->leads[cause].rank = device->device.rank;
    }
}

static bool is_copy(const struct pi_report *report, const char *kernel)
{
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->kernel_count; k++)
            if (summary->kernels[k].kernel == kernel)
                return summary->kernels[k].kind == PI_CLASS_COPY;
    }
    return false;
}

static void add_kernels(struct pi_report *report)
{
    struct pi_overview *overview = &report->overview;
    pi_kernel_groups groups;
    report->is_out_of_memory |= !pi_group_kernels(report, PI_BY_CLASS, NULL, &groups);
    for (size_t i = 0; i < groups.count; i++)
        for (enum pi_kernel_class kind = 0; kind < PI_CLASS_COUNT; kind++)
            if (groups.items[i].name == pi_kernel_class_name(kind))
                overview->class_shares[kind] = groups.items[i].share;
    free(groups.items);
    report->is_out_of_memory |= !pi_group_kernels(report, PI_BY_KERNEL, NULL, &groups);
    if (groups.count > 0) {
        overview->top_kernel = groups.items[0].name;
        overview->top_kernel_share = groups.items[0].share;
        overview->top_kernel_is_copy = is_copy(report, overview->top_kernel);
    }
    free(groups.items);
}

void pi_make_overview(struct pi_report *report)
{
    struct pi_overview *overview = &report->overview;
    double period = 0;
    int64_t most_of_cause[PI_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < report->devices.count; i++)
        if (!report->devices.items[i].is_marginal && report->devices.items[i].budget.window_ns > 0)
            add_device(overview, &report->devices.items[i], &period, most_of_cause);
    if (report->has_host && report->host.budget.window_ns > 0)
        add_device(overview, &report->host, &period, most_of_cause);
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        overview->rank_count += i == 0 || summary[-1].origin.rank != summary->origin.rank;
        overview->has_several_captures |=
            i > 0 && summary->origin.is_recorded &&
            summary[-1].origin.rank == summary->origin.rank &&
            strcmp(pi_base_name(summary[-1].path), pi_base_name(summary->path)) == 0;
        overview->start_up_ns = pi_max(overview->start_up_ns, summary->start_up_ns);
    }
    double count = overview->device_count ? (double)overview->device_count : 1;
    for (int part = 0; part < PI_PART_COUNT; part++)
        overview->shares[part] /= count;
    overview->stalled_share /= count;
    /* The host's usage is the sum over all ranks. */
    if (report->has_host && report->host.step_count == 0)
        count = (double)overview->rank_count;
    overview->period_ns = (int64_t)(period / count);
    add_kernels(report);
    pi_measure_flop_share(report);
}
