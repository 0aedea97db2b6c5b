/* The cheapest clock that is steady across cores: the cycle counter, or else CLOCK_MONOTONIC. */
#ifndef PI_MEASURE_TICKS_H
#define PI_MEASURE_TICKS_H

#include "base/clock.h"

extern bool pi_ticks_are_cycles __attribute__((visibility("hidden")));

/* Choose the clock. Once, before the others. */
void pi_ticks_start(void);

/* Measured over the whole run so far, so that starting needs no wait. */
double pi_seconds_per_tick(void);

PI_INLINE int64_t pi_read_cycles(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    int64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return pi_steady_time();
#endif
}

PI_INLINE int64_t pi_ticks(void)
{
    return PI_UNLIKELY(!pi_ticks_are_cycles) ? pi_steady_time() : pi_read_cycles();
}

#endif
