/*
 * A tool of your own: what does qsort() cost? It adds a component that counts comparisons, uses it
 * alone and then in regions, and reads the results itself.
 */
#include <profileinsight/measure.h>

#include <stdio.h>
#include <stdlib.h>

#define ITEMS 10000

static double comparisons;

static double read_comparisons(void *state)
{
    return *(double *)state;
}

static const struct pi_component comparisons_component = {
    .size = sizeof(struct pi_component),
    .name = "comparisons",
    .description = "Calls of the comparison function",
    .data = &comparisons,
    .read = read_comparisons,
};

static int compare(const void *a, const void *b)
{
    comparisons++;
    return *(const int *)a - *(const int *)b;
}

static void sort(int stride)
{
    static int items[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        items[i] = i * stride % ITEMS;
    qsort(items, ITEMS, sizeof *items, compare);
}

static void check(struct pi_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", pi_error_message(error));
    pi_error_destroy(error);
    exit(1);
}

static void use_it_alone(void)
{
    struct pi_meter *meter;
    check(pi_meter_open("comparisons", &meter));
    pi_meter_start(meter);
    sort(7919);
    printf("alone: %.0f comparisons\n", pi_meter_stop(meter));
    pi_meter_close(meter);
}

static void use_it_in_regions(void)
{
    check(pi_components_select("comparisons"));
    pi_region_begin("sorted");
    sort(1);
    pi_region_end("sorted");
    pi_region_begin("shuffled");
    sort(7919);
    pi_region_end("shuffled");
}

static void print_results(void)
{
    struct pi_results *results;
    const struct pi_region_row *row;
    const struct pi_metric *metric;
    check(pi_results_take(0, &results));
    for (size_t r = 0; (row = pi_results_row(results, r)); r++)
        for (size_t m = 0; (metric = pi_results_metric(results, m)); m++) {
            const struct pi_statistics *figures = pi_results_statistics(results, r, m);
            if (figures)
                printf("%s: %g %s\n", row->name, figures->value,
                       *metric->unit ? metric->unit : metric->name);
        }
    pi_results_destroy(results);
}

int main(void)
{
    check(pi_setting_set("REPORT", "off"));
    check(pi_component_register(&comparisons_component));
    use_it_alone();
    use_it_in_regions();
    print_results();
    return 0;
}
