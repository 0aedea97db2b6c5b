/* Small definitions that every part uses. */
#ifndef PI_BASE_COMMON_H
#define PI_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PI_PRINTF(format_index, first_index)                                                       \
    __attribute__((format(printf, format_index, first_index)))
#define PI_INLINE static inline __attribute__((always_inline))
#define PI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The index of no row. */
#define PI_NONE UINT32_MAX

/* Durations, in nanoseconds. */
#define PI_US INT64_C(1000)
#define PI_MS INT64_C(1000000)
#define PI_SECOND INT64_C(1000000000)
#define PI_HOUR (3600 * PI_SECOND)

#define PI_KIB ((size_t)1024)
#define PI_MIB (1024 * PI_KIB)

static inline int64_t pi_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t pi_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline double pi_at_least(double value, double least)
{
    return value > least ? value : least;
}

static inline double pi_at_most(double value, double most)
{
    return value < most ? value : most;
}

static inline size_t pi_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline int pi_compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For sums of non-negative durations that may overlap, which no window bounds. */
static inline void pi_accumulate(int64_t *sum, int64_t ns)
{
    if (__builtin_add_overflow(*sum, ns, sum))
        *sum = INT64_MAX;
}

static inline double pi_share(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0.0;
}

#endif
