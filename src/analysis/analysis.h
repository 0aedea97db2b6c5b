/*
 * The working state while one profile is summarised, and the stages that fill it, in their order.
 * A stage that returns bool is false when memory runs out.
 */
#ifndef PI_ANALYSIS_ANALYSIS_H
#define PI_ANALYSIS_ANALYSIS_H

#include "analysis/summary.h"
#include "base/keys.h"

#define PI_SPAN_KINDS (PI_SPAN_SYSTEM + 1)
/* The issue time of work that was launched before the recording began. */
#define PI_BEFORE_RECORDING INT64_MIN
/* An idle device starts work within this time of its launch, whatever the driver. */
#define PI_LONGEST_LATENCY (200 * PI_US)
/* A device that has work queued and pauses for longer is waiting for something. */
#define PI_LONGEST_TURNAROUND (100 * PI_US)

/* Searches through the spans around one stop here. */
#define PI_DEEPEST_CLIMB 256

/* The names that say where a thread is; 0 for none. From the most telling to the least. */
enum pi_field {
    PI_FIELD_USER_FRAME,
    PI_FIELD_LIBRARY_FRAME, /* Called from the user's frame. */
    PI_FIELD_RANGE,
    PI_FIELD_MODULE,
    PI_FIELD_OPERATOR,
    PI_FIELD_NEXT_OPERATOR, /* Only for time that the profile shows nothing in. */
    PI_FIELD_COUNT,
};

/* What a thread is doing. Context 0 is outside every span. */
struct pi_context {
    uint32_t names[PI_FIELD_COUNT];
    uint8_t cause;
    uint8_t library_owner;
    uint8_t in_tensor_operator;
    uint8_t is_waiting; /* For the device, in a call that does nothing else. */
};

struct pi_interval {
    int64_t start;
    int64_t end;
};
typedef PI_VECTOR(struct pi_interval) pi_intervals;

/* What a kernel's name says. */
struct pi_kernel_role {
    bool is_known;
    uint8_t kind;      /* enum pi_kernel_class. */
    uint8_t part;      /* PI_PART_COMPUTE, _COMMUNICATION or _COPY. */
    bool is_migration; /* A copy that a page fault caused, and no call launched. */
};

struct pi_analysis {
    struct pi_profile *profile;
    const struct pi_selection *selection;
    struct pi_summary *summary;
    bool is_out_of_memory; /* Set by helpers that carry on without. */

    /* Names. */
    struct pi_strings *job_strings;
    struct pi_role *roles;               /* By name and kind of span. */
    size_t surveyed_names;               /* Later stages add more. */
    bool *is_span_name;                  /* Indexed as the roles are. */
    struct pi_kernel_role *kernel_roles; /* By name. */

    /* Host. */
    PI_VECTOR(uint32_t) anchors[PI_ANCHOR_COUNT]; /* Spans. */
    pi_intervals overlays[PI_CAUSE_COUNT];        /* United: while a cause holds every thread. */
    pi_intervals captures;                        /* United: while a graph is being captured. */
    pi_intervals device_waits;                    /* By start. */
    uint32_t main_thread;
    struct pi_keys contexts;
    uint32_t *span_contexts;

    /* Launches. */
    uint8_t *span_launches;     /* enum pi_launch_bits for each span. */
    int64_t latency;            /* Of launches, on the slowest device. */
    int64_t *issues;            /* When each activity's call began, or a bound on that. */
    PI_VECTOR(int64_t) orphans; /* Sorted ends of launches whose device work is missing. */

    /* Steps. */
    PI_VECTOR(int64_t) step_issue_ends; /* A step owns the work issued up to then. */
    int64_t first_step_issue;           /* The first owns none from before then. */
    struct pi_interval window;          /* Without steps. */

    uint32_t *activity_rows;    /* In the summary's kernels; PI_NONE outside the window. */
    uint32_t *activity_matches; /* In its matches, or PI_NONE. NULL without counters. */
    uint32_t *exchange_sources; /* The activity or the span of each of the summary's exchanges. */
};

enum pi_launch_bits {
    PI_LAUNCHES_WORK = 1,
    PI_BLOCKS_ON_COPY = 2,
    PI_HOLDS_CALL = 4,
    PI_CALL_IS_COUNTED = 8, /* Of an operator, in a kernel row. */
};

/* A mean step without the profiler, as the user or the recording tells it; or 0. */
static inline int64_t pi_unprofiled_step(const struct pi_analysis *analysis)
{
    int64_t given = analysis->selection->step_time_ns;
    /* The recording has timed the job's own steps, and not the user's ranges. */
    return given > 0 || analysis->selection->range ? given
                                                   : analysis->summary->origin.unprofiled_step_ns;
}

static inline struct pi_role pi_span_role(const struct pi_analysis *analysis, uint32_t span)
{
    const struct pi_spans *spans = &analysis->profile->spans;
    return analysis->roles[(size_t)spans->name[span] * PI_SPAN_KINDS + spans->kind[span]];
}

/* `name` is below `surveyed_names`. */
static inline bool pi_is_span_name(const struct pi_analysis *analysis, uint32_t name)
{
    const bool *kinds = &analysis->is_span_name[(size_t)name * PI_SPAN_KINDS];
    return kinds[PI_SPAN_FRAME] || kinds[PI_SPAN_RANGE] || kinds[PI_SPAN_OPERATOR] ||
           kinds[PI_SPAN_CALL] || kinds[PI_SPAN_SYSTEM];
}

static inline const struct pi_context *pi_context_at(const struct pi_analysis *analysis,
                                                     uint32_t context)
{
    return pi_keys_at(&analysis->contexts, context);
}

/* Whether the context is inside a call of a compiled function, where all time is launching. */
static inline bool pi_is_dispatching(const struct pi_analysis *analysis,
                                     const struct pi_context *context)
{
    size_t name = context->names[PI_FIELD_OPERATOR];
    return context->cause == PI_CAUSE_LAUNCH && name < analysis->surveyed_names &&
           analysis->roles[name * PI_SPAN_KINDS + PI_SPAN_OPERATOR].trait == PI_TRAIT_DISPATCH;
}

static inline int pi_activity_part(const struct pi_analysis *analysis,
                                   const struct pi_activity *activity)
{
    return activity->kind == PI_ACTIVITY_KERNEL ? analysis->kernel_roles[activity->name].part
                                                : PI_PART_COPY;
}

static inline bool pi_is_migration(const struct pi_analysis *analysis,
                                   const struct pi_activity *activity)
{
    return activity->kind == PI_ACTIVITY_COPY &&
           analysis->kernel_roles[activity->name].is_migration;
}

/* The innermost operator around a span, or PI_NONE. */
static inline uint32_t pi_operator_around(const struct pi_spans *spans, uint32_t span)
{
    for (int depth = 0; span != PI_NONE && depth < PI_DEEPEST_CLIMB;
         span = spans->parent[span], depth++)
        if (spans->kind[span] == PI_SPAN_OPERATOR)
            return span;
    return PI_NONE;
}

void pi_analysis_deinit(struct pi_analysis *analysis);

/* survey.c: the roles of all names, the anchors and overlays, and the main thread. */
bool pi_survey(struct pi_analysis *analysis);

/* launches.c: issue times, orphans, and the clipping of impossible durations. */
bool pi_trace_launches(struct pi_analysis *analysis);

/* contexts.c */
bool pi_assign_contexts(struct pi_analysis *analysis);

/* steps.c: the summary's steps, and which of them count. */
bool pi_find_steps(struct pi_analysis *analysis);
/* The step that owns work issued at this time, or PI_NONE. `hint` is any earlier answer. */
uint32_t pi_step_of_issue(const struct pi_analysis *analysis, int64_t issue, uint32_t hint);

/* settled.c: the first PI_MARKER_SETTLED after `previous`, which may be NULL; or NULL. */
const struct pi_marker *pi_settled_marker(const struct pi_analysis *analysis,
                                          const struct pi_marker *previous);
/* Give the laid-out steps what those markers say. False unless there is one for each. */
bool pi_settle_steps(const struct pi_analysis *analysis);

/* window.c: for a profile without steps. */
bool pi_find_window(struct pi_analysis *analysis);
/* From the first counted step to the last, or the window without steps. */
struct pi_interval pi_window_of(const struct pi_analysis *analysis);
/* NULL without devices. */
const struct pi_profile_device *pi_busiest_device(const struct pi_profile *profile);
/* Until then the device may have been running work that was not recorded. */
int64_t pi_first_known_moment(const struct pi_analysis *analysis);

/* budget.c: a track's usage and sites. `device` is NULL for the host. With `explains_steps`, also
 * why each slow step is slow. */
bool pi_measure_track(struct pi_analysis *analysis, const struct pi_profile_device *device,
                      bool explains_steps, struct pi_track *track);

/* captures.c: the summary's captures. */
bool pi_record_captures(struct pi_analysis *analysis);
/* For each activity, the captured launch that it replays or NULL; to be freed. *out stays NULL when
 * there is nothing to match. */
bool pi_match_captures(const struct pi_analysis *analysis, const struct pi_captured_launch ***out);

/* memory.c */
bool pi_measure_memory(struct pi_analysis *analysis);
/* Their rows in order of time, to be freed; NULL when memory runs out. */
uint32_t *pi_order_allocations(const struct pi_profile *profile);
/* Bytes allocated on its device. */
int64_t pi_level_after(int64_t before, const struct pi_allocation *allocation);

/* kernel_rows.c */
bool pi_tabulate_kernels(struct pi_analysis *analysis);
/* The names and the class that its row would have. `kernel` is its published name. */
struct pi_kernel_row pi_name_activity(struct pi_analysis *analysis, uint32_t activity,
                                      const char *kernel);

/* exchanges.c */
bool pi_list_exchanges(struct pi_analysis *analysis);

/* counter_matches.c */
bool pi_match_counters(struct pi_analysis *analysis);

/* log_matches.c */
bool pi_match_logs(struct pi_analysis *analysis);

#endif
