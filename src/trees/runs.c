/* Tells the runs among results apart, so that no sum holds two runs, or one process twice. */
#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "job/job.h"
#include "trees/forest.h"

/* Ranks that are brief, or whose clocks differ, may seem to follow one another. */
#define LONGEST_GAP (10 * PI_SECOND)
#define MOST_LISTED_RUNS 10

static size_t folder_length(const char *path)
{
    return (size_t)(pi_base_name(path) - path);
}

/* Up to its ending. */
static size_t stem_length(const char *path)
{
    const char *name = pi_base_name(path);
    const char *ending = strstr(name, ".tree.json");
    ending = ending ? ending : strstr(name, ".json");
    return ending ? (size_t)(ending - path) : strlen(path);
}

static int compare_starts(const char *a, const char *b, size_t (*length_of)(const char *))
{
    int order = memcmp(a, b, pi_min_size(length_of(a), length_of(b)));
    return order ? order : pi_compare((int64_t)length_of(a), (int64_t)length_of(b));
}

/* Ours by job and time, and timemory's by folder. Of two that hold the same, the better comes
 * first. */
static int compare_results(const void *left, const void *right)
{
    const struct pi_result *a = left;
    const struct pi_result *b = right;
    int order = pi_compare(a->is_own, b->is_own);
    order = order ? order : pi_compare(a->origin.job_start_ns, b->origin.job_start_ns);
    order = order ? order : pi_text_compare(a->origin.job, b->origin.job);
    order = order ? order : pi_compare(a->origin.start_ns, b->origin.start_ns);
    order = order ? order : pi_text_compare(a->origin.host, b->origin.host);
    order = order ? order : pi_compare(a->origin.pid, b->origin.pid);
    order = order ? order : pi_compare(a->rank, b->rank);
    order = order ? order : pi_compare(b->origin.end_ns, a->origin.end_ns);
    order = order ? order : compare_starts(a->path, b->path, folder_length);
    order = order ? order : compare_starts(a->path, b->path, stem_length);
    order = order ? order : pi_compare(a->is_truncated, b->is_truncated);
    return order ? order : strcmp(b->path, a->path);
}

/* timemory writes wall.json and wall.tree.json. */
static bool is_twin(const struct pi_result *a, const struct pi_result *b)
{
    if (a->is_own != b->is_own)
        return false;
    return a->is_own ? a->origin.start_ns == b->origin.start_ns && a->origin.pid == b->origin.pid &&
                           a->origin.host == b->origin.host && a->rank == b->rank
                     : compare_starts(a->path, b->path, stem_length) == 0;
}

/* So that jobs that ran at once do not mingle. False when memory runs out. */
static bool find_job_starts(pi_results *results)
{
    struct pi_keys jobs = {.key_size = sizeof(const char *)};
    int64_t *starts = PI_NEW_ARRAY(int64_t, results->count);
    bool succeeded = starts != NULL;
    for (size_t i = 0; succeeded && i < results->count; i++) {
        const struct pi_result_origin *origin = &results->items[i].origin;
        size_t known = jobs.count;
        uint32_t job = pi_keys_add(&jobs, &origin->job);
        succeeded = job != PI_NONE;
        if (succeeded)
            starts[job] = job == known ? origin->start_ns : pi_min(starts[job], origin->start_ns);
    }
    for (size_t i = 0; succeeded && i < results->count; i++) {
        struct pi_result_origin *origin = &results->items[i].origin;
        origin->job_start_ns =
            origin->job ? starts[pi_keys_find(&jobs, &origin->job)] : origin->start_ns;
    }
    pi_keys_deinit(&jobs);
    free(starts);
    return succeeded;
}

/* Leaves out copies, and a merged file where the ranks' own files are there. */
static void drop_repeats(pi_results *results)
{
    qsort(results->items, results->count, sizeof *results->items, compare_results);
    bool has_rank = false;
    for (size_t i = 0; i < results->count; i++)
        has_rank |= results->items[i].rank >= 0;
    size_t kept = 0;
    for (size_t i = 0; i < results->count; i++) {
        struct pi_result *result = &results->items[i];
        if ((has_rank && pi_is_pooled(result)) ||
            (kept > 0 && is_twin(&results->items[kept - 1], result)))
            pi_result_deinit(result);
        else
            results->items[kept++] = *result;
    }
    results->count = kept;
}

/* Results that lie side by side. */
struct run {
    size_t first;
    size_t count;
    int64_t end_ns;
    int64_t rank_count;
    size_t ranks;
    bool repeats_rank;
};
typedef PI_VECTOR(struct run) runs;

struct members {
    struct pi_keys processes; /* By host and id. */
    struct pi_keys ranks;
};

static bool joins(struct run *run, const struct members *members, const struct pi_result *first,
                  const struct pi_result *result)
{
    const struct pi_result_origin *origin = &result->origin;
    if (!result->is_own || !first->is_own)
        return !result->is_own && compare_starts(first->path, result->path, folder_length) == 0;
    if (pi_is_pooled(result) || pi_is_pooled(first) ||
        (origin->job && first->origin.job && origin->job != first->origin.job))
        return false;
    const uint64_t parent[] = {(uintptr_t)origin->host, (uint64_t)origin->parent_pid};
    if (pi_keys_find(&members->processes, parent) != PI_NONE)
        return true;
    if (run->rank_count > 0 && origin->rank_count > 0 && run->rank_count != origin->rank_count)
        return false;
    bool is_new_rank = pi_keys_find(&members->ranks, &result->rank) == PI_NONE;
    bool overlaps = origin->start_ns <= run->end_ns;
    run->repeats_rank |= overlaps && result->rank >= 0 && !is_new_rank;
    return overlaps || (result->rank >= 0 && members->ranks.count > 0 && is_new_rank &&
                        origin->start_ns <= run->end_ns + LONGEST_GAP);
}

static bool find_runs(const pi_results *results, runs *found)
{
    struct members members = {{.key_size = 2 * sizeof(uint64_t)}, {.key_size = sizeof(int64_t)}};
    bool succeeded = true;
    for (size_t i = 0; i < results->count && succeeded; i++) {
        const struct pi_result *result = &results->items[i];
        struct run *run = found->count > 0 ? &found->items[found->count - 1] : NULL;
        if (!run || !joins(run, &members, &results->items[run->first], result)) {
            pi_keys_deinit(&members.processes);
            pi_keys_deinit(&members.ranks);
            succeeded = PI_PUSH(found, (struct run){.first = i});
            if (!succeeded)
                break;
            run = &found->items[found->count - 1];
        }
        const uint64_t process[] = {(uintptr_t)result->origin.host, (uint64_t)result->origin.pid};
        succeeded = pi_keys_add(&members.processes, process) != PI_NONE &&
                    (result->rank < 0 || pi_keys_add(&members.ranks, &result->rank) != PI_NONE);
        run->count++;
        run->end_ns = pi_max(run->end_ns, result->origin.end_ns);
        run->rank_count = pi_max(run->rank_count, result->origin.rank_count);
        run->ranks = members.ranks.count;
    }
    pi_keys_deinit(&members.processes);
    pi_keys_deinit(&members.ranks);
    return succeeded;
}

static struct pi_error *refuse_mix(const pi_results *results, const runs *found)
{
    char list[MOST_LISTED_RUNS * 300] = "";
    size_t length = 0;
    for (size_t i = found->count - pi_min_size(found->count, MOST_LISTED_RUNS); i < found->count;
         i++) {
        const struct run *run = &found->items[i];
        const struct pi_result *first = &results->items[run->first];
        time_t start = (time_t)(first->origin.start_ns / PI_SECOND);
        struct tm parts;
        char date[40] = "";
        if (first->is_own && gmtime_r(&start, &parts))
            strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC, ", &parts);
        length += (size_t)snprintf(list + length, sizeof list - length,
                                   "\n  %zu  %s%zu file%s: %.180s%s", i + 1, date, run->count,
                                   pi_plural(run->count), first->path, run->count > 1 ? ", …" : "");
    }
    return pi_error_create(PI_ERROR_MIXED_RUNS, "choose one with --run N",
                           "the results are of %zu runs:%s", found->count, list);
}

/* "wall_clock-3.json" gives 3, and a name without a number -1. */
static int64_t number_in_name(const char *path)
{
    const char *end = path + stem_length(path);
    const char *digits = end;
    while (digits > path && pi_is_digit(digits[-1]) && end - digits < 9)
        digits--;
    return digits < end && digits > path && digits[-1] == '-' ? strtol(digits, NULL, 10) : -1;
}

/* Where each process writes its own file, only the names tell them apart. */
static struct pi_error *settle_timemory(struct pi_forest *forest, pi_results *results)
{
    struct pi_keys seen = {.key_size = 2 * sizeof(uint64_t)};
    struct pi_error *error = NULL;
    int64_t first_rank = -1;
    bool are_numbered = false;
    for (size_t i = 0; i < results->count && results->count > 1 && !error; i++) {
        struct pi_result *result = &results->items[i];
        result->rank = result->last_rank == 0 ? number_in_name(result->path) : -1;
        first_rank = i == 0 ? result->rank : first_rank;
        are_numbered |= result->rank != first_rank;
        for (size_t k = 0; k < result->components.count && !error; k++) {
            const uint64_t key[] = {(uintptr_t)result->components.items[k].name,
                                    (uint64_t)pi_max(result->rank, 0)};
            size_t count = seen.count;
            error = pi_error_unless_allocated(pi_keys_add(&seen, key) != PI_NONE);
            if (!error && seen.count == count)
                error = pi_error_in_file(
                    pi_error_create(PI_ERROR_MIXED_RUNS, "give one run's files, or `diff` the two",
                                    "another file holds the same component of the same rank"),
                    result->path);
        }
    }
    if (are_numbered)
        pi_forest_warn(forest, "doubtful-run",
                       "The files are taken as ranks of one run, by the numbers in their names.");
    pi_keys_deinit(&seen);
    return error;
}

static void keep_run(struct pi_forest *forest, pi_results *results, const struct run *run)
{
    for (size_t i = 0; i < results->count; i++)
        if (i < run->first || i >= run->first + run->count)
            pi_result_deinit(&results->items[i]);
    memmove(results->items, results->items + run->first, run->count * sizeof *results->items);
    results->count = run->count;
    if (run->repeats_rank)
        pi_forest_warn(forest, "doubtful-run",
                       "Unrelated processes had one rank at the same time. They are added up, "
                       "but may be of different runs.");
    if (run->ranks > 0 && (int64_t)run->ranks < run->rank_count)
        pi_forest_warn(forest, "missing-ranks", "Only %zu of the job's %lld ranks %s here.",
                       run->ranks, (long long)run->rank_count, run->ranks == 1 ? "is" : "are");
}

struct pi_error *pi_settle_results(struct pi_forest *forest, pi_results *results, size_t run)
{
    if (!find_job_starts(results))
        return pi_error_no_memory();
    drop_repeats(results);
    runs found = {0};
    struct pi_error *error = NULL;
    if (!find_runs(results, &found) || found.count == 0)
        error = pi_error_no_memory();
    else if (run > found.count)
        error = pi_error_create(PI_ERROR_ARGUMENT, NULL, "there is no run %zu, of %zu", run,
                                found.count);
    else if (run == 0 && found.count > 1)
        error = refuse_mix(results, &found);
    else
        keep_run(forest, results, &found.items[run > 0 ? run - 1 : 0]);
    free(found.items);
    return error || results->items[0].is_own ? error : settle_timemory(forest, results);
}
