/* CPU time, faults and context switches, as the kernel accounts for them. */
#include <sys/resource.h>

#include "base/clock.h"
#include "measure/components/components.h"

/* A member of struct rusage. */
struct account {
    int who;
    size_t offset;
};

#define ACCOUNT(who, member) (&(struct account){RUSAGE_##who, offsetof(struct rusage, member)})
#define CLOCK(whose) (&(clockid_t){CLOCK_##whose##_CPUTIME_ID})

static double read_clock(void *clock)
{
    return (double)pi_read_clock(*(clockid_t *)clock) / (double)PI_SECOND;
}

static double read_time(void *state)
{
    const struct account *account = state;
    struct rusage usage;
    if (getrusage(account->who, &usage) != 0)
        return NAN;
    const struct timeval *time = (const void *)((const char *)&usage + account->offset);
    return (double)time->tv_sec + (double)time->tv_usec / 1e6;
}

static double read_count(void *state)
{
    const struct account *account = state;
    struct rusage usage;
    if (getrusage(account->who, &usage) != 0)
        return NAN;
    return (double)*(const long *)(const void *)((const char *)&usage + account->offset);
}

/* Its own wall time encloses the CPU time, so that one thread never exceeds 100%. */
static void start_use(void *clock, struct pi_component_reading *reading)
{
    reading->words[0].integer = pi_steady_time();
    reading->words[1].integer = pi_read_clock(*(clockid_t *)clock);
}

static double stop_use(void *clock, struct pi_component_reading *reading)
{
    int64_t busy_ns = pi_read_clock(*(clockid_t *)clock) - reading->words[1].integer;
    int64_t wall_ns = pi_steady_time() - reading->words[0].integer;
    return wall_ns > 0 ? 100 * pi_share(busy_ns, wall_ns) : NAN;
}

/* One row for the process, and one for the calling thread. */
#define PAIR(name, alias, thread_alias, unit, description, reader, member)                         \
    PI_COMPONENT(name, alias, unit, AMOUNT, description ", of the process", .read = (reader),      \
                 .data = ACCOUNT(SELF, member)),                                                   \
        PI_COMPONENT("thread_" name, thread_alias, unit, AMOUNT, description ", of the thread",    \
                     .read = (reader), .data = ACCOUNT(THREAD, member))

const struct pi_component pi_cpu_components[] = {
    PI_COMPONENT("cpu", "cpu_clock", "s", AMOUNT, "CPU time, of the process", .read = read_clock,
                 .data = CLOCK(PROCESS)),
    PI_COMPONENT("thread_cpu", "thread_cpu_clock", "s", AMOUNT, "CPU time, of the thread",
                 .read = read_clock, .data = CLOCK(THREAD)),
    PAIR("user", "user_clock", "user_mode_time", "s", "CPU time in user mode", read_time, ru_utime),
    PAIR("system", "sys_clock", "kernel_mode_time", "s", "CPU time in the kernel", read_time,
         ru_stime),
    PI_COMPONENT("cpu_use", "cpu_util", "%", RATIO, "CPU time over wall time, of the process",
                 .start = start_use, .stop = stop_use, .data = CLOCK(PROCESS)),
    PI_COMPONENT("thread_cpu_use", "thread_cpu_util", "%", RATIO,
                 "CPU time over wall time, of the thread", .start = start_use, .stop = stop_use,
                 .data = CLOCK(THREAD)),
    PAIR("major_faults", "num_major_page_faults", NULL, NULL, "Page faults that read a disk",
         read_count, ru_majflt),
    PAIR("minor_faults", "num_minor_page_faults", NULL, NULL, "Other page faults", read_count,
         ru_minflt),
    PAIR("voluntary_switches", "voluntary_context_switch", NULL, NULL, "Waits that gave up the CPU",
         read_count, ru_nvcsw),
    PAIR("forced_switches", "priority_context_switch", NULL, NULL, "Preemptions", read_count,
         ru_nivcsw),
    PI_COMPONENT("blocks_read", "num_io_in", NULL, AMOUNT,
                 "512-byte blocks read from storage, of the process", .read = read_count,
                 .data = ACCOUNT(SELF, ru_inblock)),
    PI_COMPONENT("blocks_written", "num_io_out", NULL, AMOUNT,
                 "512-byte blocks written for storage, of the process", .read = read_count,
                 .data = ACCOUNT(SELF, ru_oublock)),
    {0},
};
