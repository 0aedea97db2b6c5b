/* Each process joins the run that it fits best, in the order in which they began to record. */
#include "base/text.h"
#include "job/runs.h"

/* Ranks of one run record within this time of each other, whatever their clocks. */
#define LONGEST_RANK_SKEW (600 * PI_SECOND)
/* The latest runs, which a process is tried against. */
#define MOST_TRIED 64

/* One process's captures. */
struct process {
    const struct pi_summary *first;
    const struct pi_summary *last;
};

/* What a run may have. */
enum trait {
    RANK,
    HOST,
    FOLDER,
    SOURCE_FILE,
};

struct grouper {
    struct pi_runs *out;
    bool has_ranks;
    bool has_dates;
    int64_t skew; /* How far apart the ranks of one run may record. */
    struct pi_keys traits;
    PI_VECTOR(const struct process *) bearers; /* By trait: the first process with it. */
};

static bool has_numbered_steps(const struct pi_summary *summary)
{
    return summary->step_count > 0 && summary->steps_are_numbered;
}

static int64_t last_step_of(const struct pi_summary *summary)
{
    return summary->steps[summary->step_count - 1].number;
}

/* Containers reuse process ids. */
bool pi_continues(const struct pi_summary *a, const struct pi_summary *b)
{
    /* An exported trace has a process for each capture. */
    if (a->path == b->path && a->origin.has_rank && a->origin.rank == b->origin.rank &&
        pi_text_compare(a->format, "profileinsight") == 0)
        return true;
    bool are_numbered = has_numbered_steps(a) && has_numbered_steps(b);
    bool sizes_differ = a->origin.world_size && b->origin.world_size &&
                        a->origin.world_size != b->origin.world_size;
    return a->origin.rank == b->origin.rank && a->origin.process == b->origin.process &&
           a->origin.host == b->origin.host && !sizes_differ && a->end <= b->start &&
           b->start - a->end < 24 * PI_HOUR &&
           (!are_numbered ||
            (last_step_of(a) <= b->steps[0].number && a->steps[0].number < last_step_of(b)));
}

static uint64_t value_of(const struct pi_summary *summary, enum trait trait)
{
    switch (trait) {
    case RANK: return (uint64_t)summary->origin.rank;
    case HOST: return summary->origin.host;
    case SOURCE_FILE: return (uintptr_t)summary->path;
    default:
        return pi_hash_bytes(summary->path, (size_t)(pi_base_name(summary->path) - summary->path));
    }
}

/* The run's first process that shares the trait; or NULL. */
static const struct process *sharer(const struct grouper *grouper, size_t run,
                                    const struct process *process, enum trait trait)
{
    const uint64_t key[] = {run, trait, value_of(process->first, trait)};
    uint32_t number = pi_keys_find(&grouper->traits, key);
    return number < grouper->bearers.count ? grouper->bearers.items[number] : NULL;
}

/* A cut file may have lost its clock's base, which can follow the events. */
static bool is_timed(const struct grouper *grouper, const struct process *process)
{
    return !grouper->has_dates || pi_is_dated(process->first->start);
}

/* Ranks take each step together, and one host has one clock. */
static bool repeats_steps(const struct process *earlier, const struct process *later)
{
    return earlier->first->origin.host && earlier->first->clock == later->first->clock &&
           later->first->start - PI_USUAL_SKEW > earlier->last->end &&
           has_numbered_steps(earlier->last) && has_numbered_steps(later->first) &&
           later->first->steps[0].number < last_step_of(earlier->last);
}

/* 0 if it cannot belong to the run. */
static int fit_of(const struct grouper *grouper, size_t number, const struct process *process)
{
    const struct pi_run *run = &grouper->out->runs.items[number];
    int64_t world_size = process->first->origin.world_size;
    if ((world_size && run->world_size && world_size != run->world_size) ||
        (grouper->has_ranks && sharer(grouper, number, process, RANK)))
        return 0;
    /* The processes of one file or one recording are one run, even if they take turns. */
    const struct process *companion = sharer(grouper, number, process, FOLDER);
    if (sharer(grouper, number, process, SOURCE_FILE) ||
        (companion && companion->first->origin.is_recorded && process->first->origin.is_recorded))
        return 5;
    int64_t skew = grouper->has_ranks ? grouper->skew : 0;
    if (is_timed(grouper, process) && run->first_to_end &&
        process->first->start - skew > run->first_to_end->end)
        return 0;
    const struct process *neighbour = sharer(grouper, number, process, HOST);
    if (neighbour && repeats_steps(neighbour, process))
        return 0;
    return 1 + 2 * (companion != NULL) + (neighbour != NULL);
}

static bool join(struct grouper *grouper, size_t number, const struct process *process)
{
    struct pi_run *run = &grouper->out->runs.items[number];
    run->world_size = pi_max(run->world_size, process->first->origin.world_size);
    run->process_count++;
    if (is_timed(grouper, process) && !sharer(grouper, number, process, SOURCE_FILE)) {
        /* Without ranks, only recording at the same time shows that processes are one job. */
        const struct pi_summary *last = grouper->has_ranks ? process->last : process->first;
        if (!run->first_to_end || last->end < run->first_to_end->end)
            run->first_to_end = last;
        run->last_to_begin = process->first;
    }
    for (enum trait trait = RANK; trait <= SOURCE_FILE; trait++) {
        const uint64_t key[] = {number, trait, value_of(process->first, trait)};
        uint32_t place = pi_keys_add(&grouper->traits, key);
        if (place == PI_NONE ||
            (place == grouper->bearers.count && !PI_PUSH(&grouper->bearers, process)))
            return false;
    }
    return true;
}

/* PI_NONE when memory runs out. */
static uint32_t place_process(struct grouper *grouper, const struct process *process)
{
    size_t count = grouper->out->runs.count;
    size_t best = count;
    int best_fit = 1;
    for (size_t run = count - pi_min_size(count, MOST_TRIED); run < count; run++) {
        int fit = fit_of(grouper, run, process);
        best = fit >= best_fit ? run : best;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    bool succeeded =
        best < count || PI_PUSH(&grouper->out->runs, (struct pi_run){.first = process->first});
    return succeeded && join(grouper, best, process) ? (uint32_t)best : PI_NONE;
}

static bool place_processes(struct grouper *grouper, const struct process *processes, size_t count,
                            const struct pi_summary *summaries)
{
    grouper->out->runs.count = 0;
    grouper->bearers.count = 0;
    grouper->traits = (struct pi_keys){.key_size = 3 * sizeof(uint64_t)};
    uint32_t run = 0;
    for (size_t i = 0; run != PI_NONE && i < count; i++) {
        run = place_process(grouper, &processes[i]);
        for (const struct pi_summary *own = processes[i].first; own <= processes[i].last; own++)
            grouper->out->of_summary[own - summaries] = run;
    }
    pi_keys_deinit(&grouper->traits);
    return run != PI_NONE;
}

/* Those without a date come last, when the runs that they may belong to are known. */
static int compare_processes(const void *a, const void *b)
{
    const struct pi_summary *left = ((const struct process *)a)->first;
    const struct pi_summary *right = ((const struct process *)b)->first;
    int order = pi_compare(pi_is_dated(right->start), pi_is_dated(left->start));
    order = order ? order : pi_compare(left->start, right->start);
    return order ? order : pi_compare(left - right, 0);
}

bool pi_group_runs(const struct pi_summary *summaries, size_t count, struct pi_runs *runs)
{
    struct grouper grouper = {runs, .skew = LONGEST_RANK_SKEW};
    struct process *processes = PI_NEW_ARRAY(struct process, count);
    size_t process_count = 0;
    runs->of_summary = PI_NEW_ARRAY(uint32_t, count);
    bool succeeded = processes && runs->of_summary;
    for (size_t i = 0; succeeded && i < count; i++) {
        grouper.has_ranks |= summaries[i].origin.has_rank;
        grouper.has_dates |= pi_is_dated(summaries[i].start);
        if (i == 0 || !pi_continues(&summaries[i - 1], &summaries[i]))
            processes[process_count++].first = &summaries[i];
        processes[process_count - 1].last = &summaries[i];
    }
    if (succeeded)
        qsort(processes, process_count, sizeof *processes, compare_processes);
    succeeded = succeeded && place_processes(&grouper, processes, process_count, summaries);
    /* Among several runs, a gap is more likely another of them than a wrong clock. */
    grouper.skew = PI_USUAL_SKEW;
    if (succeeded && runs->runs.count > 1)
        succeeded = place_processes(&grouper, processes, process_count, summaries);
    free(processes);
    free(grouper.bearers.items);
    return succeeded;
}

void pi_runs_deinit(struct pi_runs *runs)
{
    free(runs->runs.items);
    free(runs->of_summary);
}
