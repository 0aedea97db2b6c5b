/* Runs the kernels on some CPUs at once, and keeps the best of many short trials. */
#ifndef PI_CEILINGS_TRIALS_H
#define PI_CEILINGS_TRIALS_H

#include "ceilings/ceilings.h"
#include "ceilings/kernels.h"

struct pi_trial_plan {
    const struct pi_kernel_set *kernels;
    const struct pi_cpu *cpus; /* Each gets a thread. */
    size_t cpu_count;
    int64_t duration_ns; /* Every kernel runs once, even if that takes longer. */
    uint64_t most_bytes;
};

/* *disturbance is the share of the trials' time in which their threads did not run. */
struct pi_error *pi_run_trials(const struct pi_trial_plan *plan, struct pi_peak_rates *rates,
                               double *disturbance);

#endif
