#include "job/comparison.h"

#include <math.h>

#include "rules/rule.h"

/* By how much two roundings of one time may differ. */
#define ROUNDING_NS 2

/* The squared error of the mean step. Ranks move together, so they add no samples. */
static double squared_error(const struct pi_report *report, double *samples)
{
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->step_count; k++) {
            if (!pi_step_counts(&summary->steps[k]))
                continue;
            double distance = (double)(summary->steps[k].end - summary->steps[k].start) - mean;
            mean += distance / ++count;
            squares += distance * distance * (count - 1) / count;
        }
    }
    *samples = count / (double)report->overview.rank_count;
    return *samples >= 2 ? squares / (count - 1) / *samples : 0;
}

/* Welch's t-test. */
static void measure_noise(struct pi_comparison *comparison)
{
    static const double quantiles[] = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26};
    double samples[2];
    double a = squared_error(comparison->reports[0], &samples[0]);
    double b = squared_error(comparison->reports[1], &samples[1]);
    comparison->noise_ns = -1;
    if (samples[0] < 2 || samples[1] < 2)
        return;
    double freedom =
        a + b > 0
            ? pi_at_least((a + b) * (a + b) / (a * a / (samples[0] - 1) + b * b / (samples[1] - 1)),
                          1)
            : 1;
    double quantile = freedom < 10 ? quantiles[(size_t)freedom - 1] : 1.96 + 2.7 / freedom;
    comparison->noise_ns = (int64_t)pi_at_most(quantile * sqrt(a + b), 1e18);
    comparison->is_beyond_noise =
        llabs(comparison->step_ns[1] - comparison->step_ns[0]) > comparison->noise_ns;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct pi_shift *)a)->name, ((const struct pi_shift *)b)->name);
}

static int compare_changes(const void *a, const void *b)
{
    const int64_t *left = ((const struct pi_shift *)a)->ns;
    const int64_t *right = ((const struct pi_shift *)b)->ns;
    int order = pi_compare(llabs(right[1] - right[0]), llabs(left[1] - left[0]));
    order = order ? order : pi_compare(llabs(right[1]), llabs(left[1]));
    return order ? order : compare_names(a, b);
}

static bool add_shift(pi_shifts *shifts, const char *name, size_t side, int64_t ns)
{
    struct pi_shift shift = {name, {0, 0}};
    shift.ns[side] = ns;
    return ns == 0 || PI_PUSH(shifts, shift);
}

static bool add_parts(const struct pi_report *report, size_t side, pi_shifts *shifts)
{
    const struct pi_overview *overview = &report->overview;
    /* Rounding the running sum keeps the total exact. */
    double share = 0;
    int64_t given = 0;
    int last = PI_PART_COUNT - 1;
    while (last > 0 && overview->shares[last] == 0)
        last--;
    for (int part = 0; part <= last; part++) {
        share += overview->shares[part];
        int64_t total = part == last ? overview->period_ns
                                     : (int64_t)(share * (double)overview->period_ns + 0.5);
        if (!add_shift(shifts, pi_part_name(part), side, total - given))
            return false;
        given = total;
    }
    return true;
}

/* Kernels that run side by side each count, so one row takes their overlap off again. */
static bool add_kernels(const struct pi_report *report, enum pi_attribute by, size_t side,
                        pi_shifts *shifts)
{
    const struct pi_overview *overview = &report->overview;
    int64_t periods = 0;
    for (size_t i = 0; i < report->devices.count; i++)
        periods += report->devices.items[i].is_marginal
                       ? 0
                       : pi_max((int64_t)report->devices.items[i].step_count, 1);
    double busy = overview->shares[PI_PART_COMPUTE] + overview->shares[PI_PART_COMMUNICATION] +
                  overview->shares[PI_PART_COPY];
    int64_t busy_ns = (int64_t)(busy * (double)overview->period_ns + 0.5);
    pi_kernel_groups groups;
    bool succeeded = pi_group_kernels(report, by, NULL, &groups);
    /* Dividing the running sum keeps rounding from looking like overlap. */
    int64_t total = 0;
    int64_t given = 0;
    for (size_t i = 0; succeeded && periods > 0 && i < groups.count; i++) {
        total += pi_min(groups.items[i].total_ns, INT64_MAX / 4 / (int64_t)groups.count);
        succeeded = add_shift(shifts, groups.items[i].name ? groups.items[i].name : "(none)", side,
                              total / periods - given);
        given = total / periods;
    }
    free(groups.items);
    if (llabs(busy_ns - given) <= ROUNDING_NS)
        busy_ns = given;
    return succeeded && add_shift(shifts, "(idle)", side, overview->period_ns - busy_ns) &&
           add_shift(shifts, "(overlap)", side, busy_ns - given);
}

static void pair_up(pi_shifts *shifts)
{
    if (shifts->count == 0)
        return;
    qsort(shifts->items, shifts->count, sizeof *shifts->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < shifts->count; i++) {
        struct pi_shift *last = &shifts->items[kept - 1];
        if (compare_names(last, &shifts->items[i]) != 0) {
            shifts->items[kept++] = shifts->items[i];
            continue;
        }
        last->ns[0] += shifts->items[i].ns[0];
        last->ns[1] += shifts->items[i].ns[1];
    }
    shifts->count = kept;
    qsort(shifts->items, kept, sizeof *shifts->items, compare_changes);
}

/* How many launches a counter file holds is the choice of whoever took it. */
static bool compare_launches(struct pi_comparison *comparison)
{
    pi_shifts counts = {0};
    bool succeeded = true;
    int64_t totals[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const struct pi_summary *summary = comparison->reports[side]->summaries.items;
        for (size_t i = 0; succeeded && i < summary->kernel_count; i++) {
            succeeded =
                add_shift(&counts, summary->kernels[i].kernel, side, summary->kernels[i].count);
            totals[side] += summary->kernels[i].count;
        }
    }
    pair_up(&counts);
    comparison->is_per_launch = totals[0] != totals[1];
    for (size_t i = 0; i < counts.count; i++) {
        const int64_t *launches = counts.items[i].ns;
        bool is_lone = launches[0] == 0 || launches[1] == 0;
        comparison->lone_kernels += is_lone;
        comparison->is_per_launch |= !is_lone && launches[0] != launches[1];
    }
    free(counts.items);
    return succeeded;
}

static bool add_mean_launches(struct pi_comparison *comparison, size_t side)
{
    pi_kernel_groups groups;
    bool succeeded = pi_group_kernels(comparison->reports[side], PI_BY_KERNEL, NULL, &groups);
    comparison->step_ns[side] = 0;
    for (size_t i = 0; succeeded && i < groups.count; i++) {
        const struct pi_kernel_group *group = &groups.items[i];
        enum pi_kernel_class kind = pi_classify_kernel(group->name);
        int part = kind == PI_CLASS_COLLECTIVE ? PI_PART_COMMUNICATION
                   : kind == PI_CLASS_COPY     ? PI_PART_COPY
                                               : PI_PART_COMPUTE;
        const char *const names[PI_SPLIT_COUNT] = {pi_part_name(part), pi_kernel_class_name(kind),
                                                   "(none)", group->name};
        int64_t mean = group->total_ns / pi_max(group->count, 1);
        comparison->step_ns[side] += mean;
        for (size_t split = 0; succeeded && split < PI_SPLIT_COUNT; split++)
            succeeded = add_shift(&comparison->splits[split], names[split], side, mean);
    }
    free(groups.items);
    return succeeded;
}

static struct pi_error *check_measurements(const struct pi_report *report, const char *which)
{
    if (report->lacks_timeline && report->matches.count == 0 && report->healths.count > 0)
        return pi_error_create(PI_ERROR_ARGUMENT,
                               "analyze the logs together, to see each GPU's readings",
                               "the %s is a telemetry log, and logs cannot be compared", which);
    if (report->summaries.count > 0 && report->summaries.items[0].lacks_durations)
        return pi_error_create(PI_ERROR_ARGUMENT, "count again with the kernels' durations",
                               "the %s profile has counters without times", which);
    return NULL;
}

static struct pi_error *check_comparable(const struct pi_report *before,
                                         const struct pi_report *after)
{
    struct pi_error *error = check_measurements(before, "first");
    error = error ? error : check_measurements(after, "second");
    if (error)
        return error;
    if (before->overview.period_ns == 0 || after->overview.period_ns == 0)
        return pi_error_create(PI_ERROR_FORMAT, "profile a few steps of each run",
                               "the %s profile is empty",
                               before->overview.period_ns ? "second" : "first");
    if (before->lacks_timeline != after->lacks_timeline)
        return pi_error_create(PI_ERROR_ARGUMENT, "give two timelines, or two files of counters",
                               "only the %s profile has a timeline, so their times do not compare",
                               before->lacks_timeline ? "second" : "first");
    if (!before->steps.source != !after->steps.source)
        return pi_error_create(PI_ERROR_ARGUMENT,
                               "name a range that makes a step in both with --range",
                               "only the %s profile has steps, so their times do not compare",
                               before->steps.source ? "first" : "second");
    return NULL;
}

struct pi_error *pi_compare_reports(const struct pi_report *before, const struct pi_report *after,
                                    struct pi_comparison *comparison)
{
    static const enum pi_attribute attributes[PI_SPLIT_COUNT] = {[PI_SPLIT_CLASSES] = PI_BY_CLASS,
                                                                 [PI_SPLIT_OPERATORS] =
                                                                     PI_BY_OPERATOR,
                                                                 [PI_SPLIT_KERNELS] = PI_BY_KERNEL};
    *comparison = (struct pi_comparison){
        {before, after}, {before->overview.period_ns, after->overview.period_ns}, .noise_ns = -1};
    struct pi_error *error = check_comparable(before, after);
    if (error)
        return error;
    measure_noise(comparison);
    if ((before->lacks_timeline && !compare_launches(comparison)) ||
        (comparison->is_per_launch &&
         !(add_mean_launches(comparison, 0) && add_mean_launches(comparison, 1))))
        return pi_error_no_memory();
    for (enum pi_split split = 0; split < PI_SPLIT_COUNT; split++) {
        pi_shifts *shifts = &comparison->splits[split];
        for (size_t side = 0; side < 2 && !comparison->is_per_launch; side++)
            if (!(split == PI_SPLIT_PARTS
                      ? add_parts(comparison->reports[side], side, shifts)
                      : add_kernels(comparison->reports[side], attributes[split], side, shifts)))
                return pi_error_no_memory();
        pair_up(shifts);
    }
    return NULL;
}

/* Whether the rule would still find its fault in `report` with only the counters that `other` has.
 */
static bool has_counters_for(const struct pi_rule *rule, const struct pi_report *report,
                             const struct pi_report *other)
{
    bool is_counted[PI_COUNTER_COUNT] = {[PI_COUNTER_BLOCKS] = !other->lacks_timeline};
    for (size_t i = 0; i < other->matches.count; i++)
        for (size_t k = 0; k < PI_COUNTER_COUNT; k++)
            is_counted[k] |= !isnan(other->matches.items[i].kernel.values[k]);
    bool comes_from_counters = false;
    for (size_t i = 0; i < report->matches.count; i++) {
        struct pi_counted_kernel kernel = report->matches.items[i].kernel;
        double left[PI_LEVELS];
        if (!rule->judge_kernel(&kernel, left))
            continue;
        comes_from_counters = true;
        for (size_t k = 0; k < PI_COUNTER_COUNT; k++)
            kernel.values[k] = is_counted[k] ? kernel.values[k] : NAN;
        if (rule->judge_kernel(&kernel, left))
            return true;
    }
    return !comes_from_counters;
}

enum pi_fate pi_fate_of(const struct pi_comparison *comparison, size_t side, const char *id)
{
    const struct pi_report *other = comparison->reports[!side];
    const struct pi_rule *rule = pi_find_rule(id);
    if (pi_has_finding(other, id))
        return PI_FATE_SHARED;
    if (rule && ((rule->judge_device && other->healths.count == 0) ||
                 (rule->judge_kernel && !has_counters_for(rule, comparison->reports[side], other))))
        return PI_FATE_UNMEASURED;
    return PI_FATE_ONE_SIDED;
}

double pi_comparison_change(const struct pi_comparison *comparison)
{
    return pi_share(comparison->step_ns[1] - comparison->step_ns[0], comparison->step_ns[0]);
}

bool pi_comparison_is_slower(const struct pi_comparison *comparison, double share)
{
    return pi_comparison_change(comparison) > share &&
           (comparison->is_beyond_noise || comparison->noise_ns < 0);
}

void pi_comparison_deinit(struct pi_comparison *comparison)
{
    for (size_t i = 0; i < PI_SPLIT_COUNT; i++)
        free(comparison->splits[i].items);
}
