#include "analysis/intervals.h"

static int compare_intervals(const void *a, const void *b)
{
    const struct pi_interval *left = a;
    const struct pi_interval *right = b;
    int order = pi_compare(left->start, right->start);
    return order ? order : pi_compare(left->end, right->end);
}

void pi_sort_intervals(pi_intervals *intervals)
{
    if (intervals->count > 1)
        qsort(intervals->items, intervals->count, sizeof *intervals->items, compare_intervals);
}

void pi_unite_intervals(pi_intervals *intervals)
{
    pi_sort_intervals(intervals);
    struct pi_interval *items = intervals->items;
    size_t kept = 0;
    for (size_t i = 0; i < intervals->count; i++) {
        if (kept > 0 && items[i].start <= items[kept - 1].end)
            items[kept - 1].end = pi_max(items[kept - 1].end, items[i].end);
        else
            items[kept++] = items[i];
    }
    intervals->count = kept;
}
