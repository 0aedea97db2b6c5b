/* The most that a machine's CPUs compute and move in a second. */
#ifndef PI_CEILINGS_CEILINGS_H
#define PI_CEILINGS_CEILINGS_H

#include "base/json_writer.h"
#include "base/source.h"
#include "ceilings/cpus.h"
#include "trees/forest.h"

enum pi_float_type {
    PI_FLOAT_64,
    PI_FLOAT_32,
    PI_FLOAT_TYPE_COUNT
};

static const char *const pi_float_type_names[PI_FLOAT_TYPE_COUNT] = {"fp64", "fp32"};
static const char *const pi_level_names[PI_LEVEL_COUNT] = {"L1", "L2", "L3", "L4", "memory"};

/* Of some threads together. 0 is unknown. Rates are for a nanosecond: GFLOPS and GB/s. */
struct pi_peak_rates {
    double gflops[PI_FLOAT_TYPE_COUNT];
    struct pi_level_rates {
        double bytes;             /* Of their caches. */
        double working_set_bytes; /* That they were measured with. */
        double gb_per_s;          /* Read and written, by the fastest kernel. */
        double read_gb_per_s;
    } levels[PI_LEVEL_COUNT];
};

struct pi_ceilings {
    char host[256];
    char cpu[128]; /* Or "". */
    char kernels[16];
    int64_t threads;
    int64_t line_bytes; /* Or 0. */
    int64_t measured_unix_ns;
    double disturbance; /* The share of the time that the CPUs gave to other work. */
    struct pi_peak_rates one;
    struct pi_peak_rates all;
};

static inline bool pi_has_level(const struct pi_ceilings *ceilings, size_t level)
{
    return level == PI_MEMORY_LEVEL || ceilings->one.levels[level].bytes > 0;
}

/* measure.c */

struct pi_ceiling_options {
    const char *kernels; /* NULL for the widest. */
    size_t threads;      /* 0 for all that this process may use. */
    int64_t duration_ns;
    uint64_t max_memory; /* 0 for the machine's default. */
};

struct pi_error *pi_measure_ceilings(struct pi_ceiling_options options,
                                     struct pi_ceilings *ceilings);

/* Adds what makes them doubtful or incomplete to the forest's warnings. */
void pi_warn_of_ceilings(const struct pi_ceilings *ceilings, struct pi_forest *forest);

/* file.c: the member "ceilings" of a document, which docs/roofline.md describes. */

void pi_put_ceilings(struct pi_json_writer *json, const struct pi_ceilings *ceilings);
/* Whether a file begins as one that holds nothing else. */
bool pi_is_ceilings_file(const char *head, size_t size);
struct pi_error *pi_read_ceilings(struct pi_source *source, struct pi_ceilings *ceilings);

#endif
