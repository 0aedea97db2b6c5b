/* What a sampled process uses of the host. Its figures include those of the children that it reaps.
 */
#include <fcntl.h>

#include "base/clock.h"
#include "gpu/files.h"
#include "record/sampling/process.h"

/* A process that turns up with less CPU time than this has used it during the capture. */
#define NEWBORN_CPU_NS (100 * PI_MS)

/* The process's figures include the writing of its own trace, also once that is over. */
static void leave_out_sink(struct pi_sampled_process *process, struct pi_resources *all)
{
    static const char *const keys[] = {"wchar:", "write_bytes:"};
    static const enum pi_use uses[] = {PI_USE_WRITTEN_BYTES, PI_USE_DISK_WRITTEN_BYTES};
    char text[PI_PAGE_TEXT];
    struct pi_path path = pi_format_path("/proc/%d/task/%d/io", process->id, process->sink_thread);
    bool is_read = process->sink_thread && pi_read_text(AT_FDCWD, path.text, text, sizeof text);
    for (size_t i = 0; i < PI_COUNT(keys); i++) {
        double bytes = is_read ? pi_leading_number(pi_after_key(text, keys[i])) : 0;
        process->sink_bytes[i] = bytes > 0 ? (int64_t)bytes : process->sink_bytes[i];
        /* Its last writes cannot be told from the job's, so that stretch counts as all its own. */
        if (process->sink_thread && !is_read && process->used_at)
            process->sink_bytes[i] = all->of[uses[i]] - process->used.of[uses[i]];
        all->of[uses[i]] -= process->sink_bytes[i];
    }
    process->sink_thread = is_read ? process->sink_thread : 0;
}

static bool read_use(struct pi_sampled_process *process, struct pi_resources *all)
{
    clockid_t clock;
    if (!pi_add_resources(process->space.process, all) || all->of[PI_USE_VIRTUAL_BYTES] == 0 ||
        clock_getcpuclockid(process->id, &clock) != 0)
        return false;
    /* This clock is finer, and leaves out the children. */
    all->of[PI_USE_USER_NS] = pi_read_clock(clock);
    all->of[PI_USE_SYSTEM_NS] = 0;
    leave_out_sink(process, all);
    return true;
}

int64_t pi_measure_process(struct pi_sampling *sampling, struct pi_sampled_process *process,
                           bool may_be_newborn)
{
    struct pi_resources all = {0};
    if (!read_use(process, &all))
        return 0;
    int64_t now = pi_steady_time();
    bool counts = process->used_at ||
                  (may_be_newborn && all.of[PI_USE_USER_NS] + all.reaped_ns < NEWBORN_CPU_NS);
    struct pi_resources recent = all;
    struct pi_resources *total = &sampling->tally.used;
    for (size_t use = 0; counts && use < PI_USE_RESIDENT_BYTES; use++) {
        recent.of[use] -= process->used.of[use];
        total->of[use] += pi_max(recent.of[use], 0);
    }
    total->of[PI_USE_USER_NS] += counts ? pi_max(all.reaped_ns - process->used.reaped_ns, 0) : 0;
    total->lacks_transfers |= all.lacks_transfers;
    if (process->used_at)
        pi_add_host_use(&process->file, now, now - process->used_at, &recent);
    process->used = all;
    process->used_at = now;
    return pi_max(all.of[PI_USE_RESIDENT_BYTES], 1);
}

void pi_bequeath_use(struct pi_sampled_process *child, struct pi_sampled_process *parent)
{
    if (parent && parent->used_at) {
        parent->used.reaped_ns += child->used.of[PI_USE_USER_NS] + child->used.reaped_ns;
        for (size_t use = PI_USE_MAJOR_FAULTS; use < PI_USE_RESIDENT_BYTES; use++)
            parent->used.of[use] += child->used.of[use];
        parent->used.of[PI_USE_WRITTEN_BYTES] += child->sink_bytes[0];
        parent->used.of[PI_USE_DISK_WRITTEN_BYTES] += child->sink_bytes[1];
    }
    child->used = (struct pi_resources){0};
    child->used_at = 0;
}
