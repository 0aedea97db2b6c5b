/* Sorting millions of events by time, in linear time. */
#ifndef PI_BASE_SORT_H
#define PI_BASE_SORT_H

#include "base/common.h"

/* Orders two rows whose keys are equal. */
struct pi_tie_breaker {
    int (*compare)(const void *context, uint32_t a, uint32_t b);
    const void *context;
};

/*
 * Sort the row numbers in `rows` by keys[row]. Ties keep their order unless `ties` is given.
 * False when memory runs out.
 */
bool pi_sort_rows(uint32_t *rows, size_t count, const int64_t *keys,
                  const struct pi_tie_breaker *ties);

/* Rows 0 to count - 1 in order of their keys, to be freed; NULL when memory runs out. */
uint32_t *pi_sorted_rows(const int64_t *keys, size_t count, const struct pi_tie_breaker *ties);

/* Reorder `values` so that values[rank] is what sorting would put there, and return it. */
int64_t pi_select(int64_t *values, size_t count, size_t rank);

/* Reorders `values`. 0 when there are none. */
int64_t pi_median(int64_t *values, size_t count);

/* How many of the sorted `values` are at most `limit`. */
size_t pi_count_up_to(const int64_t *values, size_t count, int64_t limit);

#endif
