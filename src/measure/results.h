/* The table of results: building it, and writing it out. */
#ifndef PI_MEASURE_RESULTS_H
#define PI_MEASURE_RESULTS_H

#include <stdio.h>

#include "base/arena.h"
#include "base/vector.h"
#include "measure/identity.h"
#include "measure/selection.h"

#define PI_MOST_METRICS 256
#define PI_WALL_METRIC 0

/* One metric in one row. */
struct pi_cell {
    uint32_t metric;
    uint32_t next; /* Of the same row. */
    struct pi_moments moments;
    double total; /* The sum, less calls that a flat row would count again by recursion. */
    double self;
    struct pi_statistics statistics; /* Set by pi_results_order(). */
};

struct pi_line {
    struct pi_region_row row;
    uint32_t parent; /* A line, and always an earlier one. */
    uint32_t first_cell;
    uint32_t next_in_bucket;
    uint32_t last_part; /* That added to it, and with how many threads. */
    uint64_t last_part_threads;
};

struct pi_results {
    unsigned flags;
    bool is_complete;
    bool has_failed; /* Memory ran out. Later additions do nothing. */
    struct pi_identity identity;
    uint64_t process_count, thread_count;
    struct pi_losses losses;
    PI_VECTOR(struct pi_unavailable) unavailable;
    PI_VECTOR(struct pi_metric) metrics;
    PI_VECTOR(struct pi_line) lines; /* As they were added. */
    PI_VECTOR(struct pi_cell) cells;
    uint32_t *order; /* The line of each row. */
    size_t row_count;
    uint32_t *buckets;
    size_t bucket_count;
    uint32_t part_count;
    struct pi_arena texts;
};

/* With wall time as its only metric. NULL without memory. */
struct pi_results *pi_results_create(unsigned flags);

/* Each finds its item or adds it, copying texts. PI_NONE or NULL on failure. */
uint32_t pi_results_add_metric(struct pi_results *results, const struct pi_metric *metric);
uint32_t pi_results_add_line(struct pi_results *results, uint32_t parent, const char *name,
                             enum pi_region_kind kind, int thread);
struct pi_cell *pi_results_add_cell(struct pi_results *results, uint32_t line, uint32_t metric);
void pi_results_add_unavailable(struct pi_results *results, const struct pi_unavailable *note);

/* NULL if there is none. */
struct pi_cell *pi_results_cell(const struct pi_results *results, uint32_t line, uint32_t metric);

/* Add the rows of other threads or processes, in the shape that the total's flags ask for. */
void pi_results_add_part(struct pi_results *total, const struct pi_results *part);

/* Make it ready for reading, after additions. An error if any of them failed. */
struct pi_error *pi_results_order(struct pi_results *results);

struct pi_metric pi_metric_of(const struct pi_component *component);

/* Call these in a shelter. The first is the text without the smallest of too many rows. */
void pi_results_write_largest(FILE *stream, const struct pi_results *results, size_t row_limit);
void pi_results_write_text(FILE *stream, const struct pi_results *results);
void pi_results_write_json(FILE *stream, const struct pi_results *results);
void pi_results_write_timemory(FILE *stream, const struct pi_results *results);
void pi_results_write_packed(FILE *stream, const struct pi_results *results);

/* null unless it is finite. */
void pi_write_json_number(FILE *stream, double value);

#endif
