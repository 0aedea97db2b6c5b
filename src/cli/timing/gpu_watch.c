#include "cli/timing/gpu_watch.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define LONGEST_INTERVAL_NS (100 * PI_MS)
/* Finding who uses a GPU costs far more than a sample, so it gets only this share of the time. */
#define SCAN_SHARE 0.02
#define GROUPS (PI_GPU_GROUP_LOAD | PI_GPU_GROUP_MEMORY | PI_GPU_GROUP_POWER)

/* Shared by the two processes. The writer fills the copy that `edition` does not name. */
struct pi_gpu_board {
    atomic_uint edition;
    struct pi_gpu_figures copies[2];
};

/* Each is NAN from the first sample that lacks it. */
struct sums {
    double load_seconds;
    double joules_by_power;
    double joules_by_counter;
    double last_counter;
};

struct watcher {
    const struct pi_child *child;
    struct pi_job_gpus gpus;
    struct pi_gpu_figures figures;
    struct sums sums[PI_MOST_JOB_GPUS];
    pi_pids tree;
};

static void publish(struct pi_gpu_board *board, const struct pi_gpu_figures *figures)
{
    board->copies[(board->edition + 1) % 2] = *figures;
    board->edition++;
}

/* `seconds` have passed since the previous sample, or 0 at the first. */
static void sample(struct watcher *watcher, size_t index, double seconds)
{
    double values[PI_GPU_METRIC_COUNT];
    pi_gpu_sample(watcher->gpus.devices[index], GROUPS, values, PI_COUNT(values));
    struct pi_watched_gpu *device = &watcher->figures.devices[index];
    struct sums *sums = &watcher->sums[index];
    device->load_percent = values[PI_GPU_LOAD];
    device->memory_bytes = values[PI_GPU_MEMORY_USED];
    device->watts = values[PI_GPU_POWER];
    device->peak_memory_bytes = fmax(device->peak_memory_bytes, device->memory_bytes);
    double counted = values[PI_GPU_ENERGY] - sums->last_counter;
    sums->last_counter = values[PI_GPU_ENERGY];
    if (seconds == 0)
        return;
    sums->load_seconds += device->load_percent * seconds;
    sums->joules_by_power += device->watts * seconds;
    sums->joules_by_counter += counted >= 0 ? counted : NAN;
    device->mean_load_percent =
        sums->load_seconds / pi_share(watcher->figures.sampled_ns, PI_SECOND);
    /* A counter moves about ten times a second, which is too coarse for a short run. */
    bool prefers_counter = watcher->figures.sampled_ns > 5 * PI_SECOND || isnan(device->watts);
    device->joules = prefers_counter && sums->joules_by_counter > 0 ? sums->joules_by_counter
                                                                    : sums->joules_by_power;
}

static bool is_in_tree(const pi_pids *tree, int64_t pid)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->items[i] == pid)
            return true;
    return false;
}

/* In a container the driver's pids may be the host's; the library then gives them no name. */
static void scan_processes(struct watcher *watcher)
{
    pi_error_destroy(pi_gpus_scan_processes(watcher->gpus.set));
    (void)pi_child_list_tree(watcher->child, &watcher->tree);
    double sums[PI_MOST_JOB_GPUS + 1] = {0};
    const struct pi_gpu_process *process;
    for (size_t i = 0; (process = pi_gpus_process(watcher->gpus.set, i)); i++)
        if (process->name && is_in_tree(&watcher->tree, process->pid))
            sums[pi_job_gpu_position(&watcher->gpus, process->gpu)] += process->memory_bytes;
    for (size_t i = 0; i < watcher->gpus.count; i++) {
        double *peak = &watcher->figures.devices[i].peak_own_memory_bytes;
        *peak = sums[i] > 0 ? fmax(*peak, sums[i]) : *peak;
    }
}

static void describe_devices(struct watcher *watcher)
{
    struct pi_gpu_figures *figures = &watcher->figures;
    snprintf(figures->fault, sizeof figures->fault, "%s", watcher->gpus.fault);
    figures->count = watcher->gpus.count;
    for (size_t i = 0; i < figures->count; i++) {
        const struct pi_gpu_info *info = pi_gpu_info(watcher->gpus.devices[i]);
        struct pi_watched_gpu *device = &figures->devices[i];
        snprintf(device->id, sizeof device->id, "%s", info->id);
        snprintf(device->name, sizeof device->name, "%s", info->name ? info->name : "");
        snprintf(device->bus_id, sizeof device->bus_id, "%s", info->bus_id ? info->bus_id : "");
        device->mean_load_percent = device->joules = NAN;
        device->peak_memory_bytes = device->peak_own_memory_bytes = NAN;
    }
}

_Noreturn static void watch_gpus(struct pi_gpu_board *board, const struct pi_child *child,
                                 int64_t interval_ns)
{
    static struct watcher watcher;
    watcher.child = child;
    pi_open_job_gpus(&watcher.gpus);
    describe_devices(&watcher);
    int64_t first_ns = 0;
    for (int64_t next_scan_ns = 0; watcher.gpus.count > 0;) {
        int64_t now = pi_steady_time();
        first_ns = first_ns ? first_ns : now;
        double seconds = pi_share(now - first_ns - watcher.figures.sampled_ns, PI_SECOND);
        watcher.figures.sampled_ns = now - first_ns;
        for (size_t i = 0; i < watcher.gpus.count; i++)
            sample(&watcher, i, seconds);
        if (now >= next_scan_ns) {
            int64_t used_ns = pi_read_clock(CLOCK_THREAD_CPUTIME_ID);
            scan_processes(&watcher);
            used_ns = pi_read_clock(CLOCK_THREAD_CPUTIME_ID) - used_ns;
            next_scan_ns = now + (int64_t)((double)used_ns / SCAN_SHARE);
        }
        publish(board, &watcher.figures);
        nanosleep(&(struct timespec){.tv_nsec = pi_min(interval_ns, LONGEST_INTERVAL_NS)}, NULL);
    }
    publish(board, &watcher.figures);
    _exit(0);
}

void pi_gpu_watch_start(struct pi_gpu_watch *watch, struct pi_child *child, int64_t interval_ns)
{
    watch->was_started = true;
    void *board =
        mmap(NULL, sizeof *watch->board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return;
    watch->board = board;
    watch->pid = pi_child_fork_aside(child);
    if (watch->pid == 0) {
        prctl(PR_SET_NAME, "pi-gpu-watch");
        watch_gpus(board, child, interval_ns);
    }
}

void pi_gpu_watch_read(const struct pi_gpu_watch *watch, struct pi_gpu_figures *figures)
{
    figures->count = 0;
    snprintf(figures->fault, sizeof figures->fault, "%s",
             watch->was_started && watch->pid <= 0 ? "no process could be started to read them"
                                                   : "the command ended before they were read");
    for (unsigned edition = 0; watch->board && edition != watch->board->edition;) {
        edition = watch->board->edition;
        *figures = watch->board->copies[edition % 2];
        atomic_thread_fence(memory_order_acquire);
    }
}

/* It is not waited for, since a driver is slow to let go of a process too. */
void pi_gpu_watch_stop(struct pi_gpu_watch *watch)
{
    if (watch->pid > 0 && waitpid(watch->pid, NULL, WNOHANG) == 0)
        kill(watch->pid, SIGKILL);
    if (watch->board)
        munmap(watch->board, sizeof *watch->board);
    *watch = (struct pi_gpu_watch){0};
}
