/* Percentiles of step times, for each class and batch size of a server. */
#include "base/sort.h"
#include "job/job.h"

static int compare_steps(const void *a, const void *b)
{
    const struct pi_step *left = ((const struct pi_job_step *)a)->step;
    const struct pi_step *right = ((const struct pi_job_step *)b)->step;
    int order = pi_compare(left->kind, right->kind);
    return order ? order : pi_compare(left->batch_size, right->batch_size);
}

/* By nearest rank, so with under 100 steps it is the worst. */
static int64_t p99_of(int64_t *durations, size_t count)
{
    return count ? pi_select(durations, count, (count * 99 + 99) / 100 - 1) : 0;
}

static void measure(struct pi_report *report, const pi_job_steps *steps, int64_t *durations)
{
    size_t count = 0;
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].step->kind == report->steps.main_class)
            durations[count++] = steps->items[i].step->end - steps->items[i].step->start;
    report->steps.p99_ns = p99_of(durations, count);
    for (size_t first = 0; first < steps->count; first += count) {
        const struct pi_job_step *group = &steps->items[first];
        for (count = 0; first + count < steps->count && compare_steps(group, &group[count]) == 0;
             count++)
            durations[count] = group[count].step->end - group[count].step->start;
        if (group->step->batch_size > 0)
            report->is_out_of_memory |= !PI_PUSH(
                &report->steps.batches,
                (struct pi_batch_stats){group->step->kind, group->step->batch_size, count,
                                        pi_median(durations, count), p99_of(durations, count)});
    }
}

void pi_measure_batches(struct pi_report *report)
{
    pi_job_steps steps = {0};
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->step_count; k++)
            if (pi_step_counts(&summary->steps[k]))
                report->is_out_of_memory |= !PI_PUSH(
                    &steps, (struct pi_job_step){summary->origin.rank, &summary->steps[k]});
    }
    int64_t *durations = PI_NEW_ARRAY(int64_t, steps.count);
    report->is_out_of_memory |= !durations;
    if (durations && steps.count > 0) {
        qsort(steps.items, steps.count, sizeof *steps.items, compare_steps);
        measure(report, &steps, durations);
    }
    free(durations);
    free(steps.items);
}
