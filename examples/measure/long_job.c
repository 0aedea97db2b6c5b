/* long_job STEPS MILLISECONDS: a job that keeps its results however it ends. See results.sh. */
#include <profileinsight/measure.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define STEPS_PER_CHECKPOINT 10

static void wait_in(const char *region, long milliseconds)
{
    pi_region_begin(region);
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    pi_region_end(region);
}

static void report(struct pi_error *error)
{
    if (error)
        fprintf(stderr, "%s\n", pi_error_message(error));
    pi_error_destroy(error);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: PROFILEINSIGHT_OUTPUT=FOLDER long_job STEPS MILLISECONDS\n", stderr);
        return 2;
    }
    /* What a scheduler sends at the time limit. After kill -9 the last snapshot remains. */
    report(pi_setting_set("SNAPSHOT_SIGNALS", "TERM"));
    pi_region_begin("job");
    pi_step_mark();
    for (long step = 1; step <= strtol(argv[1], NULL, 10); step++) {
        wait_in("load data", strtol(argv[2], NULL, 10));
        wait_in("solve", 1);
        pi_step_mark();
        if (step % STEPS_PER_CHECKPOINT == 0) {
            report(pi_measure_snapshot());
            printf("checkpoint at step %ld\n", step);
            fflush(stdout);
        }
    }
    pi_region_end("job");
    return 0;
}
