/* Decides which files belong to the job, and as which ranks. */
#include <inttypes.h>

#include "base/text.h"
#include "job/runs.h"

/* A sampled process is a helper beside one that computes this many times as long. */
#define HELPER_FACTOR 4

static int compare_summaries(const void *a, const void *b)
{
    const struct pi_summary *left = a;
    const struct pi_summary *right = b;
    int order = pi_compare(left->origin.rank, right->origin.rank);
    order = order ? order : pi_compare(left->origin.process, right->origin.process);
    order = order ? order : pi_text_compare(left->host_name, right->host_name);
    order = order ? order : pi_compare(left->start, right->start);
    return order ? order : strcmp(left->path, right->path);
}

static bool is_copy(const struct pi_summary *a, const struct pi_summary *b)
{
    return a->origin.rank == b->origin.rank && a->origin.process == b->origin.process &&
           a->start == b->start && a->end == b->end &&
           a->coverage.activities == b->coverage.activities;
}

/* Only the files of the highest worth are kept. */
enum worth {
    EMPTY,
    HOST_ONLY,
    GRAPH_CAPTURE,
    DEVICE_WORK,
};

static enum worth worth_of(const struct pi_summary *summary)
{
    if (summary->coverage.activities > 0)
        return pi_summary_is_graph_capture(summary) ? GRAPH_CAPTURE : DEVICE_WORK;
    return summary->track_count > 0 ? HOST_ONLY : EMPTY;
}

static void leave_out_extras(struct pi_report *report)
{
    static const char *const reasons[] = {
        [EMPTY] = "it is empty",
        [HOST_ONLY] = "it has no GPU work",
        [GRAPH_CAPTURE] = "it records the capture of graphs, not the job",
        [DEVICE_WORK] = "it repeats another file",
    };
    struct pi_summary *summaries = report->summaries.items;
    enum worth best = EMPTY;
    for (size_t i = 0; i < report->summaries.count; i++)
        best = worth_of(&summaries[i]) > best ? worth_of(&summaries[i]) : best;
    size_t kept = 0;
    const char *first_reason = NULL;
    for (size_t i = 0; i < report->summaries.count; i++) {
        enum worth worth = worth_of(&summaries[i]);
        if (worth == best &&
            (kept == 0 || (best > EMPTY && !is_copy(&summaries[kept - 1], &summaries[i])))) {
            summaries[kept++] = summaries[i];
            continue;
        }
        if (!first_reason)
            first_reason =
                pi_report_format(report, "%s is left out: %s.", pi_base_name(summaries[i].path),
                                 reasons[worth == best && best > EMPTY ? DEVICE_WORK : worth]);
        report->left_out_holds_secret |= summaries[i].holds_secret;
        pi_arena_deinit(&summaries[i].arena);
    }
    size_t others = report->summaries.count - kept - (first_reason != NULL);
    report->summaries.count = kept;
    if (others > 0)
        first_reason =
            pi_report_format(report, "%s Other files that add nothing: %zu.", first_reason, others);
    if (first_reason)
        pi_report_warn(report, "skipped-file", first_reason);
}

void pi_drop_summaries(struct pi_report *report, const bool *is_dropped)
{
    struct pi_summary *summaries = report->summaries.items;
    size_t kept = 0;
    for (size_t i = 0; i < report->summaries.count; i++) {
        if (is_dropped[i])
            pi_arena_deinit(&summaries[i].arena);
        else
            summaries[kept++] = summaries[i];
    }
    report->summaries.count = kept;
}

static bool is_in_same_folder(const struct pi_summary *a, const struct pi_summary *b)
{
    size_t length = (size_t)(pi_base_name(a->path) - a->path);
    return pi_base_name(b->path) == b->path + length && strncmp(a->path, b->path, length) == 0;
}

/* Whether `other` tells what the job does, so that `own`, which was only sampled, is a helper. */
static bool outweighs(const struct pi_summary *other, const struct pi_summary *own)
{
    const struct pi_origin *theirs = &other->origin;
    const struct pi_origin *ours = &own->origin;
    if (!theirs->is_only_sampled || other->track_count == 0)
        return other->track_count > 0;
    if (theirs->has_rank != ours->has_rank)
        return theirs->has_rank;
    if (!ours->has_rank)
        return theirs->sampled_cpu_ns > HELPER_FACTOR * ours->sampled_cpu_ns ||
               (ours->sampled_cpu_ns == 0 && other > own);
    return theirs->rank == ours->rank &&
           (theirs->sampled_cpu_ns > ours->sampled_cpu_ns ||
            (theirs->sampled_cpu_ns == ours->sampled_cpu_ns && other > own));
}

/* Many small processes may do the work between them, as under `make`. */
static void keep_crowd(const struct pi_report *report, bool *is_dropped)
{
    const struct pi_summary *summaries = report->summaries.items;
    int64_t cpu_ns[2] = {0, 0};
    for (size_t i = 0; i < report->summaries.count; i++) {
        if (!summaries[i].origin.is_only_sampled || summaries[i].origin.has_rank)
            return;
        pi_accumulate(&cpu_ns[is_dropped[i]], summaries[i].origin.sampled_cpu_ns);
    }
    if (cpu_ns[true] <= cpu_ns[false] / HELPER_FACTOR)
        return;
    for (size_t i = 0; i < report->summaries.count; i++)
        is_dropped[i] &= summaries[i].origin.sampled_cpu_ns == 0;
}

/* `record` samples every process of a job: its shells, launchers and loaders too. */
static void leave_out_helpers(struct pi_report *report)
{
    const struct pi_summary *summaries = report->summaries.items;
    size_t count = report->summaries.count;
    bool *is_dropped = PI_NEW_ARRAY(bool, count);
    for (size_t i = 0; is_dropped && i < count; i++)
        for (size_t k = 0; summaries[i].origin.is_only_sampled && !is_dropped[i] && k < count; k++)
            is_dropped[i] = k != i && outweighs(&summaries[k], &summaries[i]) &&
                            (!summaries[k].origin.is_only_sampled ||
                             is_in_same_folder(&summaries[k], &summaries[i]));
    if (is_dropped) {
        keep_crowd(report, is_dropped);
        pi_drop_summaries(report, is_dropped);
    }
    report->is_out_of_memory |= !is_dropped;
    free(is_dropped);
}

static void warn_of_distant_ranks(struct pi_report *report, const struct pi_run *run)
{
    const struct pi_summary *early = run->first_to_end;
    const struct pi_summary *late = run->last_to_begin;
    if (early && late->start - PI_USUAL_SKEW > early->end)
        pi_report_warn(report, "doubtful-run",
                       pi_report_format(report,
                                        "%s begins %s after %s ends. Unless their clocks differ by "
                                        "that much, one is left from another run: remove it.",
                                        pi_base_name(late->path),
                                        pi_format_duration(late->start - early->end).text,
                                        pi_base_name(early->path)));
}

/* In a container, each run's process may have the same id. */
static void warn_of_unnumbered_captures(struct pi_report *report)
{
    for (size_t i = 1; i < report->summaries.count; i++) {
        const struct pi_summary *late = &report->summaries.items[i];
        const struct pi_summary *early = late - 1;
        if (early->origin.rank != late->origin.rank || early->path == late->path ||
            late->origin.is_recorded || (early->steps_are_numbered && late->steps_are_numbered))
            continue;
        pi_report_warn(
            report, "doubtful-run",
            pi_report_format(report,
                             "%s is taken as a later capture of the run in %s, by its "
                             "process id alone. If it is another run, name the files of one.",
                             late->path, early->path));
        return;
    }
}

/* `choice` counts from 1; 0 is none. */
static struct pi_error *keep_run(struct pi_report *report, const struct pi_runs *runs,
                                 size_t choice)
{
    size_t count = runs->runs.count;
    if (choice == 0 && count > 1)
        return pi_error_create(
            PI_ERROR_MIXED_RUNS,
            "name the files of one run, or choose it with --run N; `diff` compares two",
            "these profiles come from more than one run:%s", pi_list_runs(report, runs));
    if (choice > count)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there is no run %zu, only:%s", choice,
                               pi_list_runs(report, runs));
    size_t number = choice > 0 ? choice - 1 : 0;
    bool *is_dropped = PI_NEW_ARRAY(bool, report->summaries.count);
    if (!is_dropped)
        return pi_error_no_memory();
    warn_of_distant_ranks(report, &runs->runs.items[number]);
    for (size_t i = 0; i < report->summaries.count; i++)
        is_dropped[i] = runs->of_summary[i] != number;
    pi_drop_summaries(report, is_dropped);
    free(is_dropped);
    return NULL;
}

/* Processes that give no rank but record at the same time are numbered in order of their ids. */
static void number_ranks(struct pi_summary *summaries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (summaries[i].origin.has_rank)
            return;
    int64_t rank = summaries[0].origin.rank;
    for (size_t i = 0; i < count; i++) {
        bool is_last_capture = i + 1 == count || !pi_continues(&summaries[i], &summaries[i + 1]);
        summaries[i].origin.rank = rank;
        rank += is_last_capture;
    }
}

static void warn_of_missing_ranks(struct pi_report *report, bool is_chosen)
{
    const struct pi_summary *summaries = report->summaries.items;
    int64_t world_size = 0;
    int64_t ranks = 0;
    int64_t first_missing = 0;
    for (size_t i = 0; i < report->summaries.count; i++) {
        world_size = pi_max(world_size, summaries[i].origin.world_size);
        ranks += i == 0 || summaries[i].origin.rank != summaries[i - 1].origin.rank;
        first_missing += summaries[i].origin.rank == first_missing;
    }
    if (ranks >= world_size)
        return;
    const char *which =
        ranks == 1 ? ""
                   : pi_report_format(report, " (%srank %" PRId64 ")",
                                      ranks + 1 < world_size ? "the first missing is " : "not ",
                                      first_missing);
    pi_report_warn(report, "missing-ranks",
                   pi_report_format(
                       report,
                       "Only %" PRId64 " of %" PRId64 " ranks %s %s%s, so time in "
                       "collectives may be a wait for a slower rank. %s to tell.",
                       ranks, world_size, ranks == 1 ? "is" : "are", is_chosen ? "chosen" : "here",
                       which, is_chosen ? "Leave out --rank" : "Give the folder of all ranks"));
}

static struct pi_error *keep_rank(struct pi_report *report, int64_t rank)
{
    struct pi_summary *summaries = report->summaries.items;
    int64_t lowest = summaries[0].origin.rank;
    int64_t highest = summaries[report->summaries.count - 1].origin.rank;
    size_t kept = 0;
    for (size_t i = 0; i < report->summaries.count; i++) {
        if (summaries[i].origin.rank == rank)
            summaries[kept++] = summaries[i];
        else
            pi_arena_deinit(&summaries[i].arena);
    }
    report->summaries.count = kept;
    if (kept > 0)
        return NULL;
    return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight ranks` lists them",
                           "there is no rank %" PRId64 ": the lowest is %" PRId64
                           " and the highest %" PRId64,
                           rank, lowest, highest);
}

struct pi_error *pi_settle_run(struct pi_report *report, const struct pi_analyze_options *options)
{
    pi_drop_twins(report);
    qsort(report->summaries.items, report->summaries.count, sizeof(struct pi_summary),
          compare_summaries);
    leave_out_helpers(report);
    leave_out_extras(report);
    struct pi_runs runs = {0};
    struct pi_error *error = pi_group_runs(report->summaries.items, report->summaries.count, &runs)
                                 ? keep_run(report, &runs, options->run)
                                 : pi_error_no_memory();
    pi_runs_deinit(&runs);
    if (error)
        return error;
    number_ranks(report->summaries.items, report->summaries.count);
    warn_of_unnumbered_captures(report);
    error = options->rank ? keep_rank(report, *options->rank) : NULL;
    if (!error)
        warn_of_missing_ranks(report, options->rank != NULL);
    return error;
}
