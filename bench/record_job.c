/*
 * `record_job WORKERS SLEEPERS NAP_MS ROUNDS`: each worker does ROUNDS of arithmetic under a deep
 * stack. Each sleeper wakes every NAP_MS, or with 0 never. Prints the seconds of wall and CPU time.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Together they fill what a sample copies of a stack. */
#define DEPTH 48
#define FRAME_BYTES 1024
#define MOST_WORKERS 1024

static long nap_ms;
static long rounds;

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

__attribute__((noinline)) static uint64_t compute(int depth)
{
    volatile uint64_t frame[FRAME_BYTES / sizeof(uint64_t)] = {1};
    uint64_t state = depth > 0 ? compute(depth - 1) : frame[0];
    for (long i = 0; depth == 0 && i < rounds; i++)
        state = (state ^ state >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return frame[1] = state;
}

static void *work(void *unused)
{
    compute(DEPTH);
    return unused;
}

static void *doze(void *unused)
{
    while (nap_ms > 0 ? usleep((useconds_t)nap_ms * 1000) == 0 : pause() != 0)
        continue;
    return unused;
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0) {
        fputs("record_job: cannot start a thread\n", stderr);
        exit(1);
    }
    return thread;
}

int main(int argc, char **argv)
{
    static pthread_t workers[MOST_WORKERS];
    if (argc != 5 || atoi(argv[1]) > MOST_WORKERS)
        return 2;
    nap_ms = atol(argv[3]);
    rounds = atol(argv[4]);
    double began = seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < atoi(argv[2]); i++)
        start(doze);
    for (int i = 0; i < atoi(argv[1]); i++)
        workers[i] = start(work);
    for (int i = 0; i < atoi(argv[1]); i++)
        pthread_join(workers[i], NULL);
    printf("%.6f %.6f\n", seconds(CLOCK_MONOTONIC) - began, seconds(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
