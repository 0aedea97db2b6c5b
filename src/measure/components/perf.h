/* Counters through perf_event_open(). */
#ifndef PI_MEASURE_COMPONENTS_PERF_H
#define PI_MEASURE_COMPONENTS_PERF_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/common.h"

#define PI_MOST_PERF_EVENTS 8

/* A counter is a weighted sum of events, which the kernel runs together or not at all. */
struct pi_perf_recipe {
    size_t count;
    struct perf_event_attr events[PI_MOST_PERF_EVENTS];
    int64_t weights[PI_MOST_PERF_EVENTS];
    const char *description; /* Static, as is the fault. */
    const char *fault;       /* Why the name cannot be counted on this CPU, or NULL. */
};

/* perf_names.c */

/* From a name of perf's, PAPI's or libpfm's, or "rHEX". False if it is no counter's name. */
bool pi_perf_look_up(const char *name, struct pi_perf_recipe *recipe);
/* perf's names, then PAPI's. NULL past the last. */
const char *pi_perf_name_at(size_t index);

/* libpfm.c */

/* NULL if it is loaded, which this tries once. */
const char *pi_why_no_libpfm(void);
/* False if it does not know the name. Otherwise sets the event, or *fault. */
bool pi_libpfm_encode(const char *name, struct perf_event_attr *event, const char **fault);
/* Visit each of this CPU's events, as "EVENT" or "EVENT:MASK", until `visit` returns false. */
void pi_libpfm_list(bool (*visit)(void *context, const char *name, const char *description),
                    void *context);

/* perf.c */

struct pi_perf_counter {
    const struct pi_perf_recipe *recipe;
    size_t count; /* Of open descriptors. */
    int descriptors[PI_MOST_PERF_EVENTS];
    uint64_t ids[PI_MOST_PERF_EVENTS];
};

/* Running totals. */
struct pi_perf_reading {
    int64_t value;
    int64_t enabled_ns; /* -1 if it could not be read. */
    int64_t running_ns; /* Less, when events take turns on the CPU's counters. */
};

/* "s" for a clock, or NULL. */
const char *pi_perf_unit(const struct pi_perf_recipe *recipe);

/* Count the calling thread if `pid` is 0, or else that process and all that it starts, from its
 * next exec(). Returns why it cannot, which is static, or NULL. Closing is harmless either way. */
const char *pi_perf_open(struct pi_perf_counter *counter, const struct pi_perf_recipe *recipe,
                         pid_t pid);
void pi_perf_close(struct pi_perf_counter *counter);
struct pi_perf_reading pi_perf_read(const struct pi_perf_counter *counter);

/* In its unit, and scaled up to the time that it was enabled. NAN if it never had its turn. */
double pi_perf_between(const struct pi_perf_recipe *recipe, struct pi_perf_reading first,
                       struct pi_perf_reading last);

#endif
