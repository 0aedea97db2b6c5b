/*
 * Regions of every kind, to pass on to another tool.
 *
 *     PROFILEINSIGHT_FORWARD=nvtx nsys profile build/bin/example-forwarded
 */
#include <pthread.h>
#include <time.h>

#include <profileinsight/measure.h>

static void compute(double cpu_seconds)
{
    clock_t end = clock() + (clock_t)(cpu_seconds * CLOCKS_PER_SEC);
    while (clock() < end)
        continue;
}

static void *save(void *unused)
{
    pi_region_begin("save");
    pi_region_end("save");
    return unused;
}

int main(void)
{
    uint64_t download = pi_region_start("download");
    pi_step_mark();
    pi_region_begin("solve");
    pi_region_begin("inner loop");
    compute(0.05);
    pi_region_end("inner loop");
    pi_region_stop(download);
    pi_region_end("solve");
    pi_step_mark();

    pthread_t thread;
    return pthread_create(&thread, NULL, save, NULL) != 0 || pthread_join(thread, NULL) != 0;
}
