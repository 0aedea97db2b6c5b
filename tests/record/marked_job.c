/*
 * A job that marks steps and regions with the toolkit: `marked_job [STEPS [fork]]`. It prints the
 * time of each step's end, and without a count goes on until its input ends or says "crash".
 */
#include <poll.h>
#include <profileinsight/measure.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static void fetch(void)
{
    if (usleep(5000) != 0) // FETCH
        exit(40);
}

static void take_step(void)
{
    pi_step_mark();
    pi_region_begin("load");
    fetch();
    pi_region_end("load");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%lld%09ld\n", (long long)now.tv_sec, now.tv_nsec);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    take_step();
    pid_t child = argc > 2 ? fork() : -1;
    for (int step = 1;
         argc > 1 ? step < atoi(argv[1]) : poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0;
         step++)
        take_step();
    if (argc == 1 && getchar() == 'c')
        abort();
    if (child > 0)
        waitpid(child, NULL, 0);
    return 0;
}
