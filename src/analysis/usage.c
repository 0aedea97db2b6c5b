/* Sums over a usage, and the names of its parts. */
#include "analysis/summary.h"

int64_t pi_usage_idle(const struct pi_usage *usage)
{
    int64_t idle = 0;
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++)
        pi_accumulate(&idle, usage->ns[cause]);
    return idle;
}

int64_t pi_usage_window(const struct pi_usage *usage)
{
    int64_t window = pi_usage_idle(usage);
    for (int part = PI_CAUSE_COUNT; part < PI_PART_COUNT; part++)
        pi_accumulate(&window, usage->ns[part]);
    return window;
}

void pi_usage_add(struct pi_usage *sum, const struct pi_usage *usage)
{
    for (int part = 0; part < PI_PART_COUNT; part++)
        pi_accumulate(&sum->ns[part], usage->ns[part]);
    pi_accumulate(&sum->stalled_ns, usage->stalled_ns);
}

const char *pi_part_name(int part)
{
    static const char *const names[PI_PART_COUNT] = {"input",       "sync",
                                                     "launch",      "allocator",
                                                     "gc",          "compile",
                                                     "requests",    "communication",
                                                     "profiler",    "other",
                                                     "device",      "unknown",
                                                     "compute",     "exposed-communication",
                                                     "exposed-copy"};
    return names[part];
}

const char *pi_cause_name(enum pi_cause cause)
{
    return (unsigned)cause < PI_CAUSE_COUNT ? pi_part_name((int)cause) : NULL;
}

const char *pi_step_status_name(enum pi_step_status status)
{
    static const char *const names[] = {"steady", "slow", "warm-up", "cut-off", "unselected"};
    return names[status];
}

int pi_usage_main_cause(const struct pi_usage *usage)
{
    int largest = 0;
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++)
        largest = usage->ns[cause] > usage->ns[largest] ? cause : largest;
    return largest;
}
