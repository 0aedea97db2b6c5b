#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memfd_create() and affinity
#include "record/sampling/sampler.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/births.h"
#include "record/sampling/process.h"

#define MOST_PROCESSES 2048
#define THREADS_INTERVAL (50 * PI_MS)
#define FLUSH_INTERVAL (250 * PI_MS)
/* At light threads that have not run, in a tick. More would take over 0.2% of the machine. */
#define LOOKS_PER_CORE 4
#define UNKNOWN_FRAME "[unknown](0): (no stack)"

struct pi_sampler {
    struct pi_sampling sampling;
    struct pi_path folder;
    PI_VECTOR(struct pi_sampled_process) processes;
    size_t most_looks;
    struct pi_births births;
    int64_t next_search;
    int64_t next_flush;
    int64_t measured_at; /* These two are 0 after a pause. */
    size_t flushes;
};

struct pi_timer_slots *pi_create_timer_slots(int64_t period, char path[static 64])
{
    struct pi_timer_slots *slots = MAP_FAILED;
    int descriptor = memfd_create("profileinsight-timer", MFD_CLOEXEC);
    if (descriptor >= 0 && ftruncate(descriptor, sizeof *slots) == 0)
        slots = mmap(NULL, sizeof *slots, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (slots == MAP_FAILED) {
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    slots->mark = PI_TIMER_MARK;
    slots->period = period;
    snprintf(path, 64, "/proc/%d/fd/%d", getpid(), descriptor);
    return slots;
}

struct pi_sampler *pi_sampler_create(struct pi_sampler_options options, const char *folder)
{
    struct pi_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    struct pi_sampling *sampling = &sampler->sampling;
    sampling->options = options;
    sampler->folder = pi_format_path("%s", folder);
    cpu_set_t cores;
    bool knows_cores = sched_getaffinity(0, sizeof cores, &cores) == 0;
    sampler->most_looks = LOOKS_PER_CORE * (size_t)pi_max(knows_cores ? CPU_COUNT(&cores) : 0, 2);
    sampling->unknown_frame =
        pi_modules_init(&sampling->modules)
            ? pi_strings_add(&sampling->modules.frames, UNKNOWN_FRAME, strlen(UNKNOWN_FRAME)).id
            : PI_NONE;
    if (sampling->unknown_frame != PI_NONE) {
        pi_births_init(&sampler->births);
        return sampler;
    }
    pi_modules_deinit(&sampling->modules);
    free(sampler);
    return NULL;
}

static void search_soon(struct pi_sampler *sampler)
{
    sampler->next_search = 0;
    pi_make_listing_due(&sampler->births);
}

static struct pi_sampled_process *known_process(struct pi_sampler *sampler, int id)
{
    for (size_t i = 0; i < sampler->processes.count; i++)
        if (sampler->processes.items[i].id == id)
            return &sampler->processes.items[i];
    return NULL;
}

/* NULL if there is no room for it. */
static struct pi_sampled_process *find_process(struct pi_sampler *sampler, int id)
{
    struct pi_sampled_process *process = known_process(sampler, id);
    if (process)
        return process;
    struct pi_sampling *sampling = &sampler->sampling;
    sampling->tally.has_too_many_threads |= sampler->processes.count == MOST_PROCESSES;
    if (sampler->processes.count == MOST_PROCESSES ||
        !PI_RESERVE(&sampler->processes, sampler->processes.count + 1))
        return NULL;
    process = &sampler->processes.items[sampler->processes.count++];
    *process = (struct pi_sampled_process){.id = id,
                                           .space = {.modules = &sampling->modules, .process = id}};
    pi_samples_file_init(&process->file, sampler->folder.text, id, &sampling->modules.frames,
                         sampling->options.period);
    pi_flush_samples(&process->file, false);
    /* Those that were there before the capture are all found by the second flush. */
    if (sampler->measured_at && sampling->options.wants_telemetry)
        pi_measure_process(sampling, process, sampler->flushes > 1);
    search_soon(sampler);
    return process;
}

void pi_sampler_watch(struct pi_sampler *sampler, const pi_pids *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        find_process(sampler, processes->items[i]);
}

static void drain_timer(struct pi_sampler *sampler)
{
    struct pi_timer_slots *timer = sampler->sampling.options.timer;
    for (size_t i = 0; i < PI_TIMER_SLOT_COUNT; i++) {
        if (timer->states[i] != PI_SLOT_FULL)
            continue;
        /* The job can write there, so it is copied before it is checked. */
        struct pi_snapshot *snapshot = &sampler->sampling.snapshot;
        const struct pi_timer_slot *slot = &timer->slots[i];
        memcpy(snapshot, &slot->snapshot, offsetof(struct pi_snapshot, stack));
        snapshot->stack_size = pi_min_size(snapshot->stack_size, PI_STACK_BYTES);
        memcpy(snapshot->stack, slot->snapshot.stack, snapshot->stack_size);
        struct pi_sampled_process *process = find_process(sampler, slot->process);
        if (process) {
            process->file.lost_samples += atomic_exchange(&timer->lost, 0);
            pi_add_timer_snapshot(&sampler->sampling, process, slot->thread, snapshot);
        }
        timer->states[i] = PI_SLOT_FREE;
    }
}

/* Returns all resident bytes. Children come first, so that none counts again in its parent. */
static int64_t measure(struct pi_sampler *sampler)
{
    int64_t resident = 0;
    for (size_t i = sampler->processes.count; i-- > 0;) {
        struct pi_sampled_process *process = &sampler->processes.items[i];
        int64_t own = process->is_gone ? 0 : pi_measure_process(&sampler->sampling, process, false);
        resident += own;
        if (own == 0 && process->used_at &&
            !pi_path_exists(pi_format_path("/proc/%d", process->id).text))
            pi_bequeath_use(process, known_process(sampler, process->used.parent));
    }
    return resident;
}

static void flush(struct pi_sampler *sampler, bool is_last)
{
    struct pi_sampler_tally *tally = &sampler->sampling.tally;
    int64_t now = pi_steady_time();
    int64_t resident = sampler->sampling.options.wants_telemetry && !is_last ? measure(sampler) : 0;
    for (size_t i = 0; i < sampler->processes.count; i++) {
        struct pi_sampled_process *process = &sampler->processes.items[i];
        pi_settle_waits(process);
        int failure = is_last || process->file.file.events.bytes.count > 0
                          ? pi_flush_samples(&process->file, is_last)
                          : 0;
        tally->write_failure = failure ? failure : tally->write_failure;
    }
    tally->used.of[PI_USE_RESIDENT_BYTES] = pi_max(tally->used.of[PI_USE_RESIDENT_BYTES], resident);
    tally->ns += resident > 0 && sampler->measured_at ? now - sampler->measured_at : 0;
    sampler->measured_at = now;
    sampler->flushes++;
}

void pi_sampler_tick(struct pi_sampler *sampler)
{
    struct pi_sampling *sampling = &sampler->sampling;
    if (sampling->tally.write_failure) {
        pi_sampler_pause(sampler);
        return;
    }
    if (sampling->options.timer) {
        sampling->options.timer->is_wanted = true;
        drain_timer(sampler);
    }
    int64_t now = pi_steady_time();
    sampling->tick++;
    sampling->light_stride = 1 + sampling->light_cost / sampler->most_looks;
    sampling->light_cost = 0;
    bool searches = now >= sampler->next_search;
    sampler->next_search = searches ? now + THREADS_INTERVAL : sampler->next_search;
    searches = searches && pi_is_listing_due(&sampler->births, now);
    for (size_t i = 0; i < sampler->processes.count; i++) {
        struct pi_sampled_process *process = &sampler->processes.items[i];
        if (searches && !process->is_gone)
            pi_find_threads(sampling, process);
        size_t known = process->threads.count;
        pi_sample_threads(sampling, process);
        /* One that has called exec() goes on under the process's id, which is no birth. */
        if (process->threads.count < known)
            pi_make_listing_due(&sampler->births);
    }
    if (now >= sampler->next_flush) {
        sampler->next_flush = now + FLUSH_INTERVAL;
        flush(sampler, false);
    }
}

void pi_sampler_pause(struct pi_sampler *sampler)
{
    if (!sampler->measured_at)
        return;
    if (sampler->sampling.options.timer) {
        sampler->sampling.options.timer->is_wanted = false;
        drain_timer(sampler);
    }
    for (size_t i = 0; i < sampler->processes.count; i++)
        pi_release_threads(&sampler->sampling, &sampler->processes.items[i]);
    flush(sampler, false);
    for (size_t i = 0; i < sampler->processes.count; i++)
        sampler->processes.items[i].used_at = 0;
    sampler->measured_at = sampler->next_flush = 0;
    sampler->flushes = 0;
    search_soon(sampler);
}

void pi_sampler_add_site(struct pi_sampler *sampler, int process_id, uint64_t address,
                         const char *path, uint64_t own_address)
{
    struct pi_modules *modules = &sampler->sampling.modules;
    struct pi_sampled_process *process = find_process(sampler, process_id);
    struct pi_module *module = process ? pi_find_module(modules, process_id, path) : NULL;
    const struct pi_location *location =
        module ? pi_name_location(modules, module, own_address - 1) : NULL;
    if (location)
        pi_add_call_site(&process->file, address,
                         pi_add_stack(&process->file, location->frames, location->frame_count));
}

bool pi_sampler_expects_gpu(struct pi_sampler *sampler)
{
    for (size_t i = 0; i < sampler->processes.count; i++) {
        struct pi_address_space *space = &sampler->processes.items[i].space;
        if (!pi_path_exists(pi_format_path("/proc/%d/exe", space->process).text))
            continue;
        pi_read_address_space(space);
        for (size_t k = 0; k < space->mappings.count; k++)
            if (pi_matches(space->mappings.items[k].path, "/libcuda|/libOpenCL|/libtorch"))
                return true;
    }
    return false;
}

bool pi_sampler_saw_library(const struct pi_sampler *sampler, bool (*is_such)(const char *path))
{
    for (size_t i = 0; i < sampler->processes.count; i++) {
        const struct pi_address_space *space = &sampler->processes.items[i].space;
        for (size_t k = 0; k < space->mappings.count; k++)
            if (is_such(space->mappings.items[k].path))
                return true;
    }
    return false;
}

struct pi_sampler_tally pi_sampler_finish(struct pi_sampler *sampler)
{
    pi_sampler_pause(sampler);
    flush(sampler, true);
    for (size_t i = 0; i < sampler->processes.count; i++) {
        struct pi_sampled_process *process = &sampler->processes.items[i];
        pi_address_space_deinit(&process->space);
        pi_samples_file_deinit(&process->file);
        free(process->threads.items);
    }
    struct pi_sampler_tally tally = sampler->sampling.tally;
    pi_modules_deinit(&sampler->sampling.modules);
    pi_births_deinit(&sampler->births);
    free(sampler->processes.items);
    free(sampler);
    return tally;
}
