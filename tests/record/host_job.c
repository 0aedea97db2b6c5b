/*
 * A job without a GPU, whose time is known: `host_job WHAT [MILLISECONDS]`. The tests find lines by
 * the names in the comments. It says "ready" first, and without a time goes on until input ends.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static long limit;
static volatile double sum;

static long milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void add_up(void)
{
    // clang-format off
    for (int i = 0; i < 100000; i++) sum += i; // ADD
    // clang-format on
}

KEPT static void crunch(long length)
{
    for (long end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + length;
         milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        add_up(); // CRUNCH
}

/* Its buffer keeps the frames of earlier calls, which must not be taken for its callers. */
KEPT static void doze(long length)
{
    volatile char buffer[2048];
    buffer[0] = 1;
    if (usleep((useconds_t)length * 1000) != 0) // DOZE
        exit(40 + buffer[0]);
}

static int goes_on(long start)
{
    if (limit > 0)
        return milliseconds(CLOCK_MONOTONIC) - start < limit;
    return poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0;
}

KEPT static void *work(void *what)
{
    int poller = epoll_create1(0);
    for (long start = milliseconds(CLOCK_MONOTONIC); goes_on(start);) {
        if (strstr(what, "crunch"))
            crunch(10); // CALL_CRUNCH
        if (strstr(what, "doze"))
            doze(30); // CALL_DOZE
        /* A signal makes this call fail, whatever the handler's flags. */
        if (strstr(what, "epoll") && epoll_wait(poller, &(struct epoll_event){0}, 1, 1) < 0)
            exit(errno);
    }
    return what;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    limit = argc > 2 ? atol(argv[2]) : 0;
    pid_t child = strstr(argv[1], "fork") ? fork() : -1;
    if (child != 0)
        puts("ready");
    fflush(stdout);
    pthread_t thread;
    /* The worker comes once the pool has been seen. */
    for (int i = 0; strstr(argv[1], "pool") && i < 100; i++)
        if (pthread_create(&thread, NULL, idle, NULL) != 0 || (i == 99 && usleep(200000) != 0))
            return 41;
    if (!strstr(argv[1], "thread"))
        work(argv[1]); // CALL_WORK
    else if (pthread_create(&thread, NULL, work, argv[1]) != 0)
        return 41;
    else if (strstr(argv[1], "leave"))
        pthread_exit(NULL);
    else
        pthread_join(thread, NULL);
    int status = 0;
    if (child > 0)
        waitpid(child, &status, 0);
    if (child != 0)
        puts("done");
    return status != 0;
}
