/*
 * regions: for each batch, a line with a case, its nanoseconds of thread CPU time for one pair, and
 * those of a bare pair of cycle-counter reads just before. Fails if any call went uncounted.
 */
#include <profileinsight/measure.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "measure/ticks.h"

#define PAIRS 100000
#define BATCHES 31
#define SIBLINGS 16
#define ORDER_SIZE 4096

static char names[SIBLINGS][24];
static unsigned char shuffled[ORDER_SIZE];
static pthread_barrier_t together;

static void bare(void)
{
    volatile int64_t total = 0;
    for (int i = 0; i < PAIRS; i++) {
        int64_t start = pi_read_cycles();
        total += pi_read_cycles() - start;
    }
}

static void one_name(void)
{
    for (int i = 0; i < PAIRS; i++) {
        pi_region_begin("inner");
        pi_region_end("inner");
    }
}

static void siblings(void)
{
    for (int i = 0; i < PAIRS; i++) {
        pi_region_begin(names[i % SIBLINGS]);
        pi_region_end(names[i % SIBLINGS]);
    }
}

static void shuffled_siblings(void)
{
    for (int i = 0; i < PAIRS; i++) {
        pi_region_begin(names[shuffled[i % ORDER_SIZE]]);
        pi_region_end(names[shuffled[i % ORDER_SIZE]]);
    }
}

static void reused_buffer(void)
{
    char name[sizeof names[0]];
    for (int i = 0; i < PAIRS; i++) {
        memcpy(name, names[i % SIBLINGS], sizeof name);
        pi_region_begin(name);
        pi_region_end(name);
    }
}

static void handles(void)
{
    for (int i = 0; i < PAIRS; i++)
        pi_region_stop(pi_region_start("span"));
}

static double time_of(void (*pairs)(void))
{
    int64_t start = pi_read_clock(CLOCK_THREAD_CPUTIME_ID);
    pairs();
    return (double)(pi_read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / PAIRS;
}

static void run(const char *name, void (*pairs)(void), pthread_barrier_t *barrier)
{
    pi_region_begin(name);
    for (int batch = 0; batch < BATCHES; batch++) {
        double bare_ns = time_of(bare);
        if (barrier)
            pthread_barrier_wait(barrier);
        printf("%s %.3f %.3f\n", name, time_of(pairs), bare_ns);
    }
    pi_region_end(name);
}

static void *run_in_thread(void *unused)
{
    run("threads", one_name, &together);
    return unused;
}

/* Each case must have all its calls, and names in turn must have equal shares of them. */
static bool counted_all(int runs)
{
    struct pi_results *results;
    const struct pi_region_row *row;
    uint64_t calls = 0, even_shares = 0;
    if (pi_results_take(0, &results))
        return false;
    for (size_t i = 0; (row = pi_results_row(results, i)); i++) {
        calls += row->depth == 1 ? row->count : 0;
        even_shares += row->count == (uint64_t)BATCHES * PAIRS / SIBLINGS;
    }
    pi_results_destroy(results);
    return calls == (uint64_t)runs * BATCHES * PAIRS && even_shares >= 2 * SIBLINGS;
}

int main(void)
{
    uint32_t random = 1;
    for (int i = 0; i < SIBLINGS; i++)
        snprintf(names[i], sizeof names[i], "solver phase %d", i);
    for (int i = 0; i < ORDER_SIZE; i++)
        shuffled[i] = (unsigned char)((random = random * 1664525 + 1013904223) >> 28);
    run("one", one_name, NULL);
    if (!pi_measure_is_on())
        return 0;
    pthread_t other;
    pthread_barrier_init(&together, NULL, 2);
    if (pthread_create(&other, NULL, run_in_thread, NULL) != 0)
        return 1;
    run_in_thread(NULL);
    pthread_join(other, NULL);
    run("siblings", siblings, NULL);
    run("shuffled", shuffled_siblings, NULL);
    run("buffer", reused_buffer, NULL);
    run("handles", handles, NULL);
    return counted_all(7) ? 0 : 1;
}
