/*
 * The events behind a summary. A job's analysis frees each profile once it is summarised, so an
 * output that shows events keeps a lone profile or a pipe's, and reads the others again.
 */
#ifndef PI_EXPORT_DETAIL_H
#define PI_EXPORT_DETAIL_H

#include "analysis/places.h"
#include "job/report.h"
#include "model/builder.h"
#include "rules/pricing.h"

/* One diagnosed profile. Its helpers set the analysis's `is_out_of_memory`, and go on. */
struct pi_detail {
    const struct pi_report *report;
    const struct pi_summary *summary; /* The report's, which has the settled rank. */
    struct pi_profile profile;
    struct pi_analysis analysis;
    struct pi_case job; /* Its baseline is 0 if it was not replayed. */
    struct pi_suspect suspects[PI_RULE_COUNT];

    /* Its own. */
    struct pi_summary reread; /* Or only what finds the report's. */
    const char **texts;       /* By name, twice: plain, and as a kernel's. */
    struct pi_detail *next;
};

/* Start from pi_details_init(), and give `keeper` to the analysis in its extras. */
struct pi_details {
    struct pi_keeper keeper; /* First, so that its pointer leads here. */
    pthread_mutex_t lock;
    bool is_frugal; /* Keep only the events that cannot be read again. */
    struct pi_detail *kept;
    /* The captures of graphs that a profile borrowed from files that are gone by now. */
    PI_VECTOR(struct pi_loan {
        const char *path;
        struct pi_capture *captures;
        size_t count;
    })
    loans;
    struct pi_arena arena;
    struct pi_report *report;            /* Set it after the analysis. */
    PI_VECTOR(struct pi_interval) ranks; /* To visit, each from first to last; empty for all. */

    /* The last file read again, if it holds several processes. */
    const char *path;
    struct pi_profile profile;
    struct pi_builder builder;
};

void pi_details_init(struct pi_details *details);
void pi_details_deinit(struct pi_details *details);

/* Of one of the report's summaries. Fails where its file is gone or has changed. */
struct pi_error *pi_detail_open(struct pi_details *details, const struct pi_summary *summary,
                                struct pi_detail **out);
/* Takes NULL. Returns an error if memory ran out meanwhile. */
struct pi_error *pi_detail_close(struct pi_detail *detail);

bool pi_details_choose(const struct pi_details *details, int64_t rank);

/* Give `visit` the chosen ranks' profiles in turn, until one fails. */
struct pi_error *
pi_visit_details(struct pi_details *details,
                 struct pi_error *(*visit)(void *context, struct pi_detail *detail), void *context);

/* Added to a time of the summary's profile, gives one on the first rank's clock. */
int64_t pi_clock_shift(const struct pi_report *report, const struct pi_summary *summary);

/* On that clock, just before all events: time 0 of the exports. */
int64_t pi_export_origin(const struct pi_report *report);

/* With tokens masked; NULL for none. They live as long as the report, and equal texts are one. */
const char *pi_detail_text(struct pi_detail *detail, uint32_t name);
const char *pi_detail_kernel(struct pi_detail *detail, uint32_t name);

/* The names and the class of its row in the kernels' table, also outside the window. */
struct pi_kernel_row pi_detail_row(struct pi_detail *detail, uint32_t activity);

struct pi_place pi_detail_place(struct pi_detail *detail, uint32_t context);

/* A step's stretch. Without steps, step 0 is the window. */
struct pi_interval pi_detail_step(const struct pi_detail *detail, size_t step);

/* When the host begins to issue the step. */
int64_t pi_detail_issue_start(const struct pi_detail *detail, size_t step);

/* The graph's first step; the count if none is counted. */
uint32_t pi_first_counted_step(const struct pi_summary *summary);

/* "Thread 1234". */
struct pi_short_text pi_detail_thread(const struct pi_detail *detail, uint32_t thread);

/* The profile's device behind a track; NULL for the host's. */
const struct pi_profile_device *pi_detail_device(const struct pi_detail *detail,
                                                 const struct pi_track *track);

/* Whether --device leaves the activity in. */
static inline bool pi_detail_selects(const struct pi_detail *detail,
                                     const struct pi_activity *activity)
{
    const int64_t *device = detail->analysis.selection->device;
    return !device || *device == activity->device;
}

/* Sorts by device and then stream. */
static inline int64_t pi_stream_key(const struct pi_activity *activity)
{
    return activity->device * (INT64_C(1) << 32) + activity->stream;
}

static inline void pi_detail_check(struct pi_detail *detail, bool allocated)
{
    detail->analysis.is_out_of_memory |= !allocated;
}

#endif
