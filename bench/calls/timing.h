/* Times rounds of one call, by the calling thread's CPU clock. For C and CUDA alike. */
#ifndef BENCH_CALLS_TIMING_H
#define BENCH_CALLS_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* With the pauses they last about a second, so that most come after the buffers have grown. */
#define ROUNDS 301
#define PAUSE_NS 3000000
#define CALLS_PER_ROUND 400

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints the nanoseconds of a call in the median round. What surrounds a round is not timed. */
static void time_calls(const char *name, void (*before)(void), void (*call)(void),
                       void (*after)(void))
{
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        before();
        double start = thread_ns();
        for (int i = 0; i < CALLS_PER_ROUND; i++)
            call();
        times[round] = (thread_ns() - start) / CALLS_PER_ROUND;
        after();
        struct timespec pause = {0, PAUSE_NS};
        nanosleep(&pause, NULL);
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    printf("%s\t%.1f\n", name, times[ROUNDS / 2]);
}

static void nothing(void)
{
}

#endif
