/* A running thread is sampled by its CPU time, and a blocked one at each tick of the clock. */
#include "record/sampling/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "gpu/files.h"

#define MOST_THREADS 4096
#define MOST_ALWAYS_LISTED 32
/* Pools hold hundreds of threads that seldom wake. After this many ticks one is looked at less. */
#define DROWSY_TICKS 32
#define DROWSY_STRIDE 8
/* Threads that compute for less than a 50th of their time take turns, if there are too many. */
#define LIGHT_LOAD 50
#define LONGEST_STRIDE 64
/* In looks at a thread that has not run: its stack must be copied and unwound. */
#define COST_OF_A_NEW_STACK 5

static struct pi_sampled_thread *find_thread(struct pi_sampled_process *process, int64_t id)
{
    for (size_t i = 0; i < process->threads.count; i++)
        if (process->threads.items[i].probe.thread == id)
            return &process->threads.items[i];
    return NULL;
}

void pi_find_threads(struct pi_sampling *sampling, struct pi_sampled_process *process)
{
    /* The folder's links count the threads, which spares listing hundreds of them. */
    struct pi_path folder = pi_format_path("/proc/%d/task", process->id);
    struct stat status;
    size_t known = process->threads.count + (process->sink_thread != 0);
    if (known > MOST_ALWAYS_LISTED && stat(folder.text, &status) == 0 &&
        status.st_nlink == known + 2)
        return;
    DIR *listing = pi_list_folder(AT_FDCWD, folder.text);
    process->is_gone = !listing && errno == ENOENT;
    int64_t id;
    for (const char *name; listing && pi_next_numbered(listing, "", &id, &name);) {
        if (find_thread(process, id) || id == process->sink_thread)
            continue;
        char title[32];
        pi_read_text(dirfd(listing), pi_format_path("%s/comm", name).text, title, sizeof title);
        if (strcmp(title, PI_SINK_THREAD_NAME) == 0) {
            process->sink_thread = (int)id;
            continue;
        }
        sampling->tally.has_too_many_threads |= sampling->thread_count == MOST_THREADS;
        if (sampling->thread_count == MOST_THREADS ||
            !PI_PUSH(&process->threads, (struct pi_sampled_thread){.sampled_cpu_ns = -1}))
            break;
        struct pi_sampled_thread *thread = &process->threads.items[process->threads.count - 1];
        pi_probe_open(&thread->probe, process->id, (int)id);
        sampling->thread_count++;
    }
    pi_close_listing(listing);
}

static uint32_t stack_of(struct pi_sampling *sampling, struct pi_sampled_process *process,
                         const struct pi_snapshot *snapshot)
{
    uint32_t frames[PI_DEEPEST_STACK];
    size_t count = snapshot ? pi_unwind(&process->space, snapshot, frames) : 0;
    if (count == 0)
        frames[count++] = sampling->unknown_frame;
    return pi_add_stack(&process->file, frames, count);
}

static void settle_wait(struct pi_sampled_process *process, struct pi_sampled_thread *thread)
{
    if (thread->blocked_stack && thread->blocked_until >= thread->blocked_from)
        pi_add_stack_sample(&process->file, thread->probe.thread, thread->blocked_stack,
                            thread->blocked_from, thread->blocked_until, true);
    thread->blocked_from = thread->blocked_until + 1;
}

void pi_settle_waits(struct pi_sampled_process *process)
{
    for (size_t i = 0; i < process->threads.count; i++)
        settle_wait(process, &process->threads.items[i]);
}

static void add_running(struct pi_sampling *sampling, struct pi_sampled_process *process,
                        int thread, const struct pi_snapshot *snapshot)
{
    sampling->tally.running_samples++;
    sampling->tally.stackless_samples += !snapshot;
    int64_t time = snapshot ? snapshot->time : pi_steady_time();
    pi_add_stack_sample(&process->file, thread, stack_of(sampling, process, snapshot), time, time,
                        false);
}

void pi_add_timer_snapshot(struct pi_sampling *sampling, struct pi_sampled_process *process,
                           int thread, const struct pi_snapshot *snapshot)
{
    add_running(sampling, process, thread, snapshot);
    /* The timer is only as fine as the scheduler's tick, so it stands for all until now. */
    struct pi_sampled_thread *known = find_thread(process, thread);
    if (known) {
        known->sampled_cpu_ns = -1;
        known->is_light = false;
    }
}

static void drain_perf(struct pi_sampling *sampling, struct pi_sampled_process *process,
                       struct pi_sampled_thread *thread)
{
    uint64_t lost = 0;
    while (pi_perf_source_take(&thread->perf, &sampling->snapshot, &lost)) {
        add_running(sampling, process, thread->probe.thread, &sampling->snapshot);
        thread->sampled_cpu_ns += sampling->options.period;
        thread->is_light = false;
    }
    process->file.lost_samples += lost;
}

/* CPU time for which no snapshot comes, as in the kernel, must not go to the stacks around it. */
static void account_for_cpu(struct pi_sampling *sampling, struct pi_sampled_process *process,
                            struct pi_sampled_thread *thread)
{
    int64_t period = sampling->options.period;
    int64_t cpu_ns = thread->probe.cpu_ns;
    if (!thread->has_tried_perf && !sampling->options.timer) {
        thread->has_tried_perf = true;
        thread->sampled_cpu_ns = cpu_ns;
        int failure = pi_perf_source_open(&thread->perf, thread->probe.thread, period);
        if (failure && failure != ESRCH)
            sampling->tally.perf_failure = failure;
        sampling->tally.is_kernel_hidden |= thread->perf.excludes_kernel;
    }
    int64_t patience = sampling->options.timer ? pi_max(3 * period, 40 * PI_MS) : 2 * period;
    if (thread->sampled_cpu_ns < 0 || thread->sampled_cpu_ns > cpu_ns + period)
        thread->sampled_cpu_ns = cpu_ns;
    if (cpu_ns - thread->sampled_cpu_ns < patience)
        return;
    if (thread->may_be_replaced && thread->perf.memory) {
        pi_perf_source_close(&thread->perf);
        thread->has_tried_perf = thread->may_be_replaced = false;
        return;
    }
    add_running(sampling, process, thread->probe.thread, NULL);
    thread->sampled_cpu_ns = cpu_ns - patience + period;
}

/* The first thread stays listed after its end, with files that only root may read. */
static bool has_ended(const struct pi_sampled_process *process,
                      const struct pi_sampled_thread *thread)
{
    char text[PI_PAGE_TEXT];
    struct pi_path path =
        pi_format_path("/proc/%d/task/%d/statm", process->id, thread->probe.thread);
    return !pi_read_text(AT_FDCWD, path.text, text, sizeof text) || text[0] == '0';
}

static bool is_due(struct pi_sampling *sampling, const struct pi_sampled_process *process,
                   struct pi_sampled_thread *thread)
{
    thread->idle_ticks++;
    if (!thread->is_light || thread->probe.thread == process->id)
        return true;
    sampling->light_cost += thread->had_moved ? COST_OF_A_NEW_STACK : 1;
    size_t stride = pi_min_size(sampling->light_stride, LONGEST_STRIDE);
    if (thread->idle_ticks > DROWSY_TICKS && stride < DROWSY_STRIDE)
        stride = DROWSY_STRIDE;
    return stride <= 1 || (sampling->tick + (size_t)thread->probe.thread) % stride == 0;
}

/* False if the thread is gone. */
static bool sample_thread(struct pi_sampling *sampling, struct pi_sampled_process *process,
                          struct pi_sampled_thread *thread)
{
    if (!sampling->options.wants_stacks)
        return true;
    drain_perf(sampling, process, thread);
    if (!is_due(sampling, process, thread))
        return true;
    int64_t now = pi_steady_time();
    int64_t cpu_before = thread->probe.cpu_ns;
    enum pi_thread_state state = pi_probe_look(&thread->probe, &sampling->snapshot);
    bool is_blocked = state == PI_THREAD_BLOCKED || state == PI_THREAD_STILL_BLOCKED;
    thread->is_light =
        is_blocked && (thread->probe.cpu_ns - cpu_before) * LIGHT_LOAD < now - thread->looked_at;
    thread->had_moved = state != PI_THREAD_STILL_BLOCKED && thread->looked_at;
    thread->looked_at = now;
    if (state == PI_THREAD_STILL_BLOCKED) {
        thread->blocked_until = now;
        return true;
    }
    settle_wait(process, thread);
    thread->idle_ticks = 0;
    thread->blocked_stack = 0;
    if (state == PI_THREAD_BLOCKED) {
        thread->blocked_from = thread->blocked_until = sampling->snapshot.time;
        thread->blocked_stack = stack_of(sampling, process, &sampling->snapshot);
    }
    if (state == PI_THREAD_HIDDEN && has_ended(process, thread))
        state = PI_THREAD_GONE;
    sampling->tally.has_hidden_threads |= state == PI_THREAD_HIDDEN;
    bool works =
        state == PI_THREAD_RUNNING || (cpu_before > 0 && thread->probe.cpu_ns > cpu_before);
    if (works && state != PI_THREAD_GONE) {
        drain_perf(sampling, process, thread);
        account_for_cpu(sampling, process, thread);
    }
    return state != PI_THREAD_GONE;
}

static void release_thread(struct pi_sampling *sampling, struct pi_sampled_process *process,
                           struct pi_sampled_thread *thread)
{
    drain_perf(sampling, process, thread);
    settle_wait(process, thread);
    pi_perf_source_close(&thread->perf);
    pi_probe_close(&thread->probe);
    sampling->thread_count--;
}

void pi_sample_threads(struct pi_sampling *sampling, struct pi_sampled_process *process)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->threads.count; i++) {
        struct pi_sampled_thread *thread = &process->threads.items[i];
        if (!sample_thread(sampling, process, thread))
            release_thread(sampling, process, thread);
        else if (kept++ != i)
            process->threads.items[kept - 1] = *thread;
    }
    for (size_t i = 0; kept < process->threads.count && i < kept; i++)
        process->threads.items[i].may_be_replaced =
            process->threads.items[i].probe.thread == process->id;
    process->threads.count = kept;
    /* Once the first thread has ended, the process's own id shows no map and no memory. */
    if (kept > 0)
        process->space.process = process->threads.items[0].probe.thread;
}

void pi_release_threads(struct pi_sampling *sampling, struct pi_sampled_process *process)
{
    for (size_t i = 0; i < process->threads.count; i++)
        release_thread(sampling, process, &process->threads.items[i]);
    process->threads.count = 0;
}
