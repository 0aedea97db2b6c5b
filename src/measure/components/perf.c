#include "measure/components/perf.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "measure/components/kernel_files.h"

static bool is_software(const struct perf_event_attr *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

const char *pi_perf_unit(const struct pi_perf_recipe *recipe)
{
    bool is_clock = is_software(recipe->events, PERF_COUNT_SW_TASK_CLOCK) ||
                    is_software(recipe->events, PERF_COUNT_SW_CPU_CLOCK);
    return is_clock ? "s" : NULL;
}

static int open_event(struct perf_event_attr event, pid_t pid, int leader)
{
    event.size = sizeof event;
    event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.inherit = pid != 0;
    event.disabled = event.enable_on_exec = pid != 0 && leader < 0;
    return (int)syscall(SYS_perf_event_open, &event, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* These happen in the kernel, so in user mode alone they would read zero. */
static bool needs_kernel(const struct perf_event_attr *event)
{
    const uint64_t cgroup_switches = 11;
    return event->type == PERF_TYPE_TRACEPOINT || is_software(event, cgroup_switches) ||
           is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool has_hardware_counters(void)
{
    int descriptor = open_event((struct perf_event_attr){.exclude_kernel = 1}, 0, -1);
    return descriptor >= 0 && close(descriptor) == 0;
}

static const char *explain(int number, const struct perf_event_attr *event, bool is_first)
{
    if (number == EACCES || number == EPERM) {
        double level = pi_read_kernel_number("/proc/sys/kernel/perf_event_paranoid", "");
        return number == EACCES && level > 2 ? "it needs kernel.perf_event_paranoid of 2 or less"
               : number == EACCES && level > 1 && !event->exclude_kernel
                   ? "it needs kernel.perf_event_paranoid of 1 or less"
                   : "perf_event_open is forbidden here, as containers do by default";
    }
    if (number == ENOSYS)
        return "the kernel has no perf_event_open";
    if (number == EMFILE || number == ENFILE)
        return "too many files are open";
    if (event->type != PERF_TYPE_SOFTWARE && !has_hardware_counters())
        return "this machine has no hardware counters, as is usual for a virtual one";
    return is_first ? "the CPU or the kernel cannot count it for a thread"
                    : "the CPU cannot count all of its events together";
}

const char *pi_perf_open(struct pi_perf_counter *counter, const struct pi_perf_recipe *recipe,
                         pid_t pid)
{
    *counter = (struct pi_perf_counter){.recipe = recipe};
    for (size_t i = 0; !recipe->fault && i < recipe->count; i++) {
        struct perf_event_attr event = recipe->events[i];
        if (needs_kernel(&event))
            event.exclude_kernel = 0;
        counter->descriptors[i] = open_event(event, pid, i > 0 ? counter->descriptors[0] : -1);
        if (counter->descriptors[i] < 0) {
            const char *reason = explain(errno, &event, i == 0);
            pi_perf_close(counter);
            return reason;
        }
        ioctl(counter->descriptors[i], PERF_EVENT_IOC_ID, &counter->ids[i]);
        counter->count++;
    }
    return recipe->fault;
}

/* The program may have closed it, and have a file of its own under that number. */
static bool is_ours(const struct pi_perf_counter *counter, size_t term)
{
    uint64_t id = 0;
    return ioctl(counter->descriptors[term], PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counter->ids[term];
}

void pi_perf_close(struct pi_perf_counter *counter)
{
    for (; counter->count > 0; counter->count--)
        if (is_ours(counter, counter->count - 1))
            close(counter->descriptors[counter->count - 1]);
}

struct pi_perf_reading pi_perf_read(const struct pi_perf_counter *counter)
{
    struct pi_perf_reading sum = {.enabled_ns = -1};
    for (size_t i = counter->count; i-- > 0;) {
        struct pi_perf_reading term;
        if (!is_ours(counter, i) ||
            pi_read_uncounted(counter->descriptors[i], &term, sizeof term) != sizeof term)
            return (struct pi_perf_reading){.enabled_ns = -1};
        term.value = sum.value + term.value * counter->recipe->weights[i];
        sum = term;
    }
    return sum;
}

double pi_perf_between(const struct pi_perf_recipe *recipe, struct pi_perf_reading first,
                       struct pi_perf_reading last)
{
    int64_t running_ns = last.running_ns - first.running_ns;
    if (first.enabled_ns < 0 || last.enabled_ns < 0 || running_ns <= 0)
        return NAN;
    double count = (double)(last.value - first.value);
    count *= pi_at_least(pi_share(last.enabled_ns - first.enabled_ns, running_ns), 1);
    return pi_perf_unit(recipe) ? count / (double)PI_SECOND : count;
}
