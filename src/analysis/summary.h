/* What one profile is reduced to. A job's report is merged from these. */
#ifndef PI_ANALYSIS_SUMMARY_H
#define PI_ANALYSIS_SUMMARY_H

#include "analysis/counters.h"
#include "analysis/diagnosis.h"
#include "analysis/exchanges.h"
#include "analysis/kernel_class.h"
#include "analysis/operator_cost.h"
#include "analysis/peaks.h"
#include "analysis/roles.h"
#include "analysis/telemetry.h"
#include "base/error.h"

#define PI_CAUSE_COUNT (PI_CAUSE_UNKNOWN + 1)

/* The parts of a window: first the causes of idle time (enum pi_cause), then these. */
enum {
    PI_PART_COMPUTE = PI_CAUSE_COUNT,
    PI_PART_COMMUNICATION,
    PI_PART_COPY,
    PI_PART_COUNT,
};

struct pi_usage {
    int64_t ns[PI_PART_COUNT];
    int64_t stalled_ns; /* The part of PI_CAUSE_DEVICE in gaps too long to be kernel turnaround. */
};

int64_t pi_usage_idle(const struct pi_usage *usage);
int64_t pi_usage_window(const struct pi_usage *usage);
void pi_usage_add(struct pi_usage *sum, const struct pi_usage *usage);
/* The cause with the most time. */
int pi_usage_main_cause(const struct pi_usage *usage);
/* As the JSON gives it. */
const char *pi_part_name(int part);

/* Strings in a summary are interned in the job's table, so equal texts have equal addresses. */

static inline bool pi_place_is_known(const struct pi_place *place)
{
    return place && (place->file || place->range || place->operator_name || place->module ||
                     place->next_operator || place->kernel);
}

struct pi_site {
    enum pi_cause cause;
    int64_t ns;
    struct pi_place place;
};

enum pi_step_status {
    PI_STEP_STEADY,
    PI_STEP_SLOW, /* Counts as a steady step does. */
    PI_STEP_WARM_UP,
    PI_STEP_CUT_OFF,
    PI_STEP_UNSELECTED,
};

const char *pi_step_status_name(enum pi_step_status status);

struct pi_step {
    int64_t number;
    int64_t start;
    int64_t end;
    enum pi_step_class kind;
    enum pi_step_status status;
    uint64_t activity_count;
    int64_t batch_size; /* Of a server; 0 when unknown. */
    bool has_path;
    int64_t path_ns[PI_PATH_COUNT]; /* The critical path of a counted step. */
    /* Of a slow step: how far over its class's median, the part that grew most, and where. */
    int64_t excess_ns;
    int excess_part;
    const struct pi_place *excess_place;
};

static inline bool pi_step_counts(const struct pi_step *step)
{
    return step->status <= PI_STEP_SLOW;
}

/* Device work that belongs to no step, not even one that is set aside. */
struct pi_outside_steps {
    double share;      /* Of the summed time of kernels and copies. */
    int64_t before_ns; /* From its start to the first step, */
    int64_t after_ns;  /* and from the last step to its end. */
};

struct pi_totals {
    int64_t kernel_count;
    int64_t kernel_ns;
    int64_t copy_count;
    int64_t busy_ns;
};

/* One device's time, or the main thread's in a profile without devices. */
struct pi_track {
    int64_t id;
    const char *name;
    struct pi_totals totals;
    struct pi_usage usage;  /* Over the window. */
    struct pi_usage *steps; /* One for each step. */
    struct pi_site *sites;  /* The costliest, longest first. */
    size_t site_count;
    struct pi_peaks peaks;
    struct pi_site leads[PI_CAUSE_COUNT]; /* The broadest place that holds most of each cause. */
    const struct pi_health *metrics;      /* From the profile's own samples; or NULL. */
    const struct pi_health *health;       /* From a log beside it; or NULL. */
    bool is_same_device;                  /* That log is surely of this device, */
    bool is_same_time;                    /* and of this stretch of time. */
};

/* The activities of the window that agree in all but time. */
struct pi_kernel_row {
    const char *kernel;
    const char *operator_name;
    const char *shape;
    const char *module;
    const char *source;
    enum pi_kernel_class kind;
    enum pi_tensor_cores tensor_cores;
    struct pi_operator_cost cost; /* Of one call of the operator, over all of its kernels. */
    int64_t calls;                /* Of the operator, counted in the row of their first kernel. */
    int64_t count;
    int64_t total_ns;
    int64_t max_ns;
    double blocks; /* Summed over its launches. */
};

/* The launches in the window that one counted kernel stands for. */
struct pi_kernel_match {
    struct pi_counted_kernel kernel;
    int64_t count;
    int64_t total_ns;
    bool has_other_grids;
};

/* A launch into a graph under capture, where the operator is still known. */
struct pi_captured_launch {
    const char *kernel; /* NULL unless the call names it. */
    const char *operator_name;
    const char *shape;
    const char *types;
    const char *arguments;
    bool begins_call; /* Of its operator. */
};

struct pi_capture {
    const struct pi_captured_launch *launches;
    size_t count;
};

/* What is still allocated at a device's peak, by where it was allocated. */
struct pi_holder {
    int64_t bytes;
    int64_t count;
    const char *operator_name;
    const char *source;
    bool is_older; /* Than the recording. */
};

struct pi_memory_use {
    int64_t device;   /* -1 for the host. */
    int64_t peak;     /* Bytes allocated. */
    int64_t reserved; /* The most; this and the rest are -1 when unknown. */
    int64_t capacity;
    int64_t peak_step;
    bool has_growth;
    int64_t growth;            /* From one step's end to the next. */
    bool is_relative;          /* To the start of the recording, for want of totals. */
    struct pi_holder *holders; /* Largest first. */
    size_t holder_count;
};

/* What a profile holds and lacks. */
struct pi_coverage {
    uint64_t events; /* Spans, activities and markers. */
    uint64_t operators;
    uint64_t frames;
    uint64_t ranges;
    uint64_t calls;
    uint64_t activities;
    uint64_t launches; /* Of kernels and graphs, outside graph capture. */
    uint64_t graph_launches;

    uint64_t captured_launches; /* Into a graph under capture. */
    uint64_t orphan_launches;   /* Whose device work is missing. */
    uint64_t linked_activities;
    uint64_t unlinked_activities;
    uint64_t clipped_activities;
    int64_t clipped_ns;
    bool has_stacks;
    bool has_shapes;
    bool has_whole_graphs;
    bool has_host_collectives;
};

struct pi_summary {
    const char *path;
    const char *format;
    struct pi_origin origin;
    const char *host_name; /* Or NULL. */
    uint64_t clock;        /* The same where profiles share one; 0 when unknown. */
    bool has_peers;        /* It may be one rank of several that are given. */
    int64_t start;         /* Since 1970, where the profile tells. */
    int64_t end;
    struct pi_damage damage;
    struct pi_coverage coverage;
    bool holds_secret;
    bool lacks_timeline; /* These two are the profile's. */
    bool lacks_durations;
    const char *step_source; /* NULL without steps. */
    bool steps_are_inferred;
    bool steps_are_numbered; /* By the job, and not from 1 in each profile. */
    bool steps_are_ranges;   /* The source is their name. */
    struct pi_step *steps;
    size_t step_count;
    struct pi_outside_steps outside;
    int64_t start_up_ns; /* Left out of a window without steps. */
    bool is_host_only;   /* The one track is the host's. */
    struct pi_track *tracks;
    size_t track_count;
    struct pi_site *cpu_sites; /* The costliest of all threads, where there are only samples. */
    size_t cpu_site_count;
    struct pi_kernel_row *kernels;
    size_t kernel_count;
    struct pi_kernel_match *matches; /* NULL without counters. */
    size_t match_count;
    struct pi_capture *captures;
    size_t capture_count;
    struct pi_memory_use *memory;
    size_t memory_count;
    struct pi_exchange *exchanges; /* By start; only with peers. */
    size_t exchange_count;
    struct pi_outline outline;
    struct pi_diagnosis diagnosis;
    struct pi_arena arena; /* Owns the arrays. */
};

/* A graph that is traced whole is one activity, however many launches it captured. */
static inline bool pi_summary_is_graph_capture(const struct pi_summary *summary)
{
    const struct pi_coverage *coverage = &summary->coverage;
    return coverage->captured_launches > coverage->activities &&
           2 * coverage->graph_launches <= coverage->launches;
}

struct pi_analysis;

/* What to analyse, and how. */
struct pi_selection {
    const char *range; /* Or NULL. */
    bool has_steps;
    int64_t first_step;
    int64_t last_step;
    const int64_t *device;             /* Or NULL. */
    struct pi_peaks peaks;             /* What is not zero here overrides the detected GPU's. */
    const struct pi_capture *captures; /* From other files. */
    size_t capture_count;
    const struct pi_counter_table *counters; /* These two too; or NULL. */
    const pi_device_logs *logs;
    bool wants_memory;
    int64_t step_time_ns;               /* Without the profiler; 0 when not given. */
    const struct pi_scenario *scenario; /* Or NULL. */
    /* The last stage, or NULL. False when memory runs out. */
    bool (*diagnose)(struct pi_analysis *analysis);
    struct pi_keeper *keeper; /* Or NULL. */
};

struct pi_case;
struct pi_suspect;

/* For outputs that show events, which a summary does not hold. */
struct pi_keeper {
    /* Called on any thread when a profile has been diagnosed. It may take over the case, the
     * suspects, the analysis and the profile, by zeroing them. False when memory runs out. */
    bool (*keep)(struct pi_keeper *keeper, struct pi_case *job, struct pi_suspect *suspects);
    /* As the job was analysed, to read a profile of it again. */
    struct pi_selection selection;
    int64_t device;
    size_t threads;
    uint64_t max_memory;
};

/* Fills a summary that is zeroed but for its path and `has_peers`. Clips durations in the profile.
 */
struct pi_error *pi_summarise(struct pi_profile *profile, const struct pi_selection *selection,
                              struct pi_strings *job_strings, struct pi_summary *summary);

#endif
