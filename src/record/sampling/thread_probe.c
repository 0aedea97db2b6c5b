#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for process_vm_readv()
#include "record/sampling/thread_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "gpu/files.h"

#define SMALLEST_PAGE 4096

static int open_file(int process, int thread, const char *name)
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process, thread, name);
    return pi_open_file(AT_FDCWD, path);
}

void pi_probe_open(struct pi_thread_probe *probe, int process, int thread)
{
    *probe = (struct pi_thread_probe){thread, open_file(process, thread, "schedstat"),
                                      .call_file = open_file(process, thread, "syscall")};
}

void pi_probe_close(struct pi_thread_probe *probe)
{
    pi_close_file(probe->schedule_file);
    pi_close_file(probe->call_file);
}

/* Whether it has had a core since the last reading, or may have. */
static bool has_run(struct pi_thread_probe *probe)
{
    char text[96];
    pi_tidy_text(text, pread(probe->schedule_file, text, sizeof text - 1, 0));
    char *next = text;
    int64_t before = probe->turns;
    probe->cpu_ns = strtoll(next, &next, 10);
    probe->turns = strrchr(next, ' ') ? strtoll(strrchr(next, ' '), NULL, 10) : 0;
    return probe->turns == 0 || probe->turns != before;
}

/* The copy ends at the first page that is not mapped. */
static void copy_stack(int thread, struct pi_snapshot *snapshot)
{
    struct iovec pages[PI_STACK_BYTES / SMALLEST_PAGE];
    uint64_t at = snapshot->registers.stack_pointer;
    for (size_t i = 0; i < PI_COUNT(pages); at += pages[i++].iov_len)
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        pages[i] = (struct iovec){(void *)(uintptr_t)at, SMALLEST_PAGE - at % SMALLEST_PAGE};
    struct iovec copy = {snapshot->stack, PI_STACK_BYTES};
    snapshot->stack_size =
        (size_t)pi_max(process_vm_readv(thread, &copy, 1, pages, PI_COUNT(pages), 0), 0);
}

enum pi_thread_state pi_probe_look(struct pi_thread_probe *probe, struct pi_snapshot *snapshot)
{
    /* After an exec() the figures may be another thread's, with as many turns. */
    int64_t cpu_before = probe->cpu_ns;
    if (!has_run(probe) && probe->was_blocked && probe->cpu_ns == cpu_before)
        return PI_THREAD_STILL_BLOCKED;
    probe->was_blocked = false;
    /* "running", or the call and its arguments, and then the stack pointer and the counter. */
    char text[256];
    ssize_t size = pread(probe->call_file, text, sizeof text - 1, 0);
    if (size < 0)
        return errno == ESRCH ? PI_THREAD_GONE : PI_THREAD_HIDDEN;
    snapshot->time = pi_steady_time();
    pi_tidy_text(text, size);
    char *last = strrchr(text, ' ');
    if (!last)
        return PI_THREAD_RUNNING;
    *last = '\0';
    snapshot->registers = (struct pi_registers){
        .program_counter = strtoull(last + 1, NULL, 16),
        .stack_pointer = strrchr(text, ' ') ? strtoull(strrchr(text, ' '), NULL, 16) : 0};
    if (!snapshot->registers.stack_pointer)
        return PI_THREAD_GONE;
    copy_stack(probe->thread, snapshot);
    /* The copy is torn if the thread woke meanwhile. */
    probe->was_blocked = !has_run(probe) || probe->turns == 0;
    return probe->was_blocked ? PI_THREAD_BLOCKED : PI_THREAD_RUNNING;
}
