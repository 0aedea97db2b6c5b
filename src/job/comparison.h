/* How a job's mean step changed between two runs. */
#ifndef PI_JOB_COMPARISON_H
#define PI_JOB_COMPARISON_H

#include "job/kernel_groups.h"

/* Nanoseconds of a mean step, before and after. */
struct pi_shift {
    const char *name;
    int64_t ns[2];
};
typedef PI_VECTOR(struct pi_shift) pi_shifts;

enum pi_split {
    PI_SPLIT_PARTS,
    PI_SPLIT_CLASSES,
    PI_SPLIT_OPERATORS,
    PI_SPLIT_KERNELS,
    PI_SPLIT_COUNT,
};

/* Borrows from its reports. */
struct pi_comparison {
    const struct pi_report *reports[2];
    int64_t step_ns[2];
    int64_t noise_ns; /* Half of the change's 95% interval; -1 with too few steps to tell. */
    bool is_beyond_noise;
    /* Of counters alone. Where their launches differ, a step is one mean launch of each kernel. */
    bool is_per_launch;
    size_t lone_kernels;              /* Counted on one side only. */
    pi_shifts splits[PI_SPLIT_COUNT]; /* Largest change first. Each adds up to `step_ns`. */
};

/* Release it even on failure. */
struct pi_error *pi_compare_reports(const struct pi_report *before, const struct pi_report *after,
                                    struct pi_comparison *comparison);
void pi_comparison_deinit(struct pi_comparison *comparison);

enum pi_fate {
    PI_FATE_SHARED,
    PI_FATE_ONE_SIDED,
    PI_FATE_UNMEASURED, /* The other side lacks the counters or the log that would show it. */
};
/* Of a finding of `side`. */
enum pi_fate pi_fate_of(const struct pi_comparison *comparison, size_t side, const char *id);

#endif
