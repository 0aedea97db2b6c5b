#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): sched_getaffinity, on Linux alone
#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PATH_SIZE 4096

size_t pi_machine_cores(void)
{
#ifdef __linux__
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) == 0)
        return (size_t)CPU_COUNT(&usable);
#endif
    return pi_machine_all_cores();
}

size_t pi_machine_all_cores(void)
{
    return (size_t)pi_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static uint64_t lower(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The file's first number, or the one after it. 0 for none, as for "max" and "-1". */
static uint64_t read_number(const char *folder, const char *name, bool is_second)
{
    char path[3 * PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    char text[64];
    const char *number = fgets(text, sizeof text, file);
    fclose(file);
    number = number && is_second ? strchr(number, ' ') : number;
    return number && *number != '-' ? strtoull(number, NULL, 10) : 0;
}

/* These give 0 for no limit. */
typedef uint64_t limit_reader(const char *folder, bool is_unified);

static uint64_t read_memory_limit(const char *folder, bool is_unified)
{
    return read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", false);
}

static uint64_t read_core_limit(const char *folder, bool is_unified)
{
    uint64_t quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    uint64_t period = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    return quota == 0 || period == 0 ? 0 : quota < period ? 1 : quota / period;
}

/* Whether a line such as "4:cpu,cpuacct:/job", whose group is at `end`, lists the controller. */
static bool has_controller(const char *line, const char *end, const char *controller)
{
    size_t length = strlen(controller);
    for (const char *at = line; (at = strpbrk(at, ":,")) && ++at + length < end;)
        if (strncmp(at, controller, length) == 0 && strchr(":,", at[length]))
            return true;
    return false;
}

static uint64_t lowest_limit(const char *membership, const char *mount, const char *controller,
                             limit_reader *read_limit)
{
    uint64_t limit = UINT64_MAX;
    FILE *file = fopen(membership, "r");
    if (!file)
        return limit;
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        bool unified = strncmp(line, "0::", 3) == 0;
        char *group = strchr(line, '/');
        if (!group || (!unified && !has_controller(line, group, controller)))
            continue;
        for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
            *cut = '\0';
            char folder[2 * PATH_SIZE];
            snprintf(folder, sizeof folder, "%s/%s%s", mount, unified ? "" : controller, group);
            uint64_t own = read_limit(folder, unified);
            limit = own > 0 ? lower(limit, own) : limit;
        }
    }
    fclose(file);
    return limit;
}

uint64_t pi_cgroup_memory(const char *membership, const char *mount)
{
    return lowest_limit(membership, mount, "memory", read_memory_limit);
}

uint64_t pi_cgroup_cores(const char *membership, const char *mount)
{
    return lowest_limit(membership, mount, "cpu", read_core_limit);
}

uint64_t pi_machine_memory(void)
{
    uint64_t limit = pi_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup");
    long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0)
        limit = lower(limit, (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE));
    /* Growing arrays reserve twice the addresses that they fill. */
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        limit = lower(limit, addresses.rlim_cur / 2);
    return limit;
}

struct loop {
    bool (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
};

static void *run_tasks(void *argument)
{
    struct loop *loop = argument;
    for (size_t index = loop->next++; index < loop->count; index = loop->next++)
        if (!loop->task(loop->context, index))
            loop->failed = true;
    return NULL;
}

bool pi_parallel_for(size_t threads, size_t count, bool (*task)(void *context, size_t index),
                     void *context)
{
    struct loop loop = {.task = task, .context = context, .count = count};
    pthread_t helpers[PI_MAX_THREADS];
    size_t wanted = pi_min_size(pi_min_size(threads, count), PI_MAX_THREADS);
    size_t started = 0;
    /* A thread that cannot start only leaves more for the others. */
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, run_tasks, &loop) == 0)
        started++;
    run_tasks(&loop);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return !loop.failed;
}
