/* The stages of pi_analyze(), in their order. */
#ifndef PI_JOB_JOB_H
#define PI_JOB_JOB_H

#include "job/report.h"
#include "model/builder.h"

#define PI_LEAST_MEMORY (16 * PI_MIB)

struct pi_input {
    const char *path; /* These three are in the job's strings. */
    const char *name; /* As results give it: the path, unless hosts have different files there. */
    const char *listed_as;  /* The file that brought it in: itself, or a companion. */
    uint32_t argument;      /* Which of the given paths it is under. */
    uint64_t size;          /* 0 for a pipe. */
    uint64_t stamp;         /* Tells different files at one path apart. */
    bool is_regular;        /* And so can be read again. */
    bool is_stream;         /* A pipe, or standard input. */
    bool is_absent;         /* A given path that leads nowhere. */
    bool is_bystander;      /* In a folder, and not named like a trace: no warning if it is none. */
    uint32_t reader;        /* The process of a team that reads it, */
    uint32_t second_reader; /* and the one that tries if that fails. */
};
typedef PI_VECTOR(struct pi_input) pi_inputs;

/* inputs.c: the files under the paths, each once, in a fixed order. */
struct pi_error *pi_list_inputs(struct pi_strings *job_strings, const char *const *paths,
                                size_t count, pi_inputs *inputs);

/* load.c: a summary for each readable file under the paths. `team` may be NULL. */
struct pi_error *pi_load_job(struct pi_report *report, const char *const *paths, size_t path_count,
                             const struct pi_analyze_options *options,
                             const struct pi_selection *selection, struct pi_team *team);

/* reading.c: the options' `threads` and `max_memory`, or this machine's defaults for them. */
size_t pi_thread_limit(size_t given);
uint64_t pi_memory_limit(uint64_t given);

/* sides.c: keep a file's counters and samples. */
struct pi_error *pi_absorb_side(struct pi_report *report, const struct pi_profile *profile,
                                const char *path);
/* For a job without a timeline: fill the builder with the counted launches, end to end. */
struct pi_error *pi_lay_out_counters(const struct pi_sides *sides, struct pi_builder *builder);

/* twins.c: leave out files that hold another's run in a poorer format. */
void pi_drop_twins(struct pi_report *report);

/* runs.c: leave out files that add nothing, settle the ranks, and keep one run or refuse the mix.
 */
struct pi_error *pi_settle_run(struct pi_report *report, const struct pi_analyze_options *options);
/* The others keep their order. */
void pi_drop_summaries(struct pi_report *report, const bool *is_dropped);

/* The rest set the report's `is_out_of_memory` on failure. */

/* merge.c: the devices and the steps. */
void pi_merge_summaries(struct pi_report *report);
/* Adds each to the one of its cause and place, or else to the end. */
void pi_add_sites(struct pi_report *report, pi_sites *sum, const struct pi_site *sites,
                  size_t count);

/* sides.c: the counted kernels, and each logged device's health. */
void pi_merge_sides(struct pi_report *report);

/* overview.c */
void pi_make_overview(struct pi_report *report);

/* sampled.c: after the overview. */
void pi_weigh_samples(struct pi_report *report);

/* verdict.c */
void pi_reach_verdict(struct pi_report *report);

/* batches.c: a server's percentiles. */
void pi_measure_batches(struct pi_report *report);

/* plan.c: the findings of the whole job. */
void pi_make_plan(struct pi_report *report, const struct pi_scenario *scenario);

/* blind_spots.c */
void pi_add_blind_spots(struct pi_report *report);

/* warnings.c */
void pi_add_warnings(struct pi_report *report, const struct pi_analyze_options *options);

/* A path as messages give it. */
const char *pi_base_name(const char *path);

#endif
