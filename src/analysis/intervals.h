/* Sorting and searching intervals. */
#ifndef PI_ANALYSIS_INTERVALS_H
#define PI_ANALYSIS_INTERVALS_H

#include "analysis/analysis.h"

void pi_sort_intervals(pi_intervals *intervals);

/* Sort, and join those that touch. */
void pi_unite_intervals(pi_intervals *intervals);

/* How many intervals start at or before `time`. */
static inline size_t pi_intervals_begun(const pi_intervals *intervals, int64_t time)
{
    size_t low = 0;
    for (size_t high = intervals->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (intervals->items[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For united intervals: whether one holds `time`. Lowers *until to when that changes. */
static inline bool pi_intervals_hold(const pi_intervals *intervals, int64_t time, int64_t *until)
{
    size_t begun = pi_intervals_begun(intervals, time);
    bool holds = begun > 0 && intervals->items[begun - 1].end > time;
    if (holds)
        *until = pi_min(*until, intervals->items[begun - 1].end);
    else if (begun < intervals->count)
        *until = pi_min(*until, intervals->items[begun].start);
    return holds;
}

#endif
