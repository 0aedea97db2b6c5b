/* Samples the threads of a job's processes from outside, and their use of the host. One thread. */
#ifndef PI_SAMPLING_SAMPLER_H
#define PI_SAMPLING_SAMPLER_H

#include "record/processes.h"
#include "record/sampling/timer_slots.h"

struct pi_sampler_options {
    int64_t period;
    bool wants_stacks;
    bool wants_telemetry;
    struct pi_timer_slots *timer; /* NULL to use perf_event. */
};

/* What the sampled processes used, and what could not be sampled. */
struct pi_sampler_tally {
    int64_t ns;               /* That telemetry covers. */
    struct pi_resources used; /* With the highest sum of resident memory. */
    int write_failure;        /* An errno, as is the next; or 0. */
    int perf_failure;
    int64_t running_samples;
    int64_t stackless_samples; /* Of those: CPU time for which no snapshot came. */
    bool is_kernel_hidden;
    bool has_hidden_threads;
    bool has_too_many_threads;
};

/* The shared memory for a timer, and in `path` how a job opens it. NULL on failure. */
struct pi_timer_slots *pi_create_timer_slots(int64_t period, char path[static 64]);

/* NULL when memory runs out. */
struct pi_sampler *pi_sampler_create(struct pi_sampler_options options, const char *folder);
/* Completes its files. */
struct pi_sampler_tally pi_sampler_finish(struct pi_sampler *sampler);

/* Adds those of the processes that it does not know yet. */
void pi_sampler_watch(struct pi_sampler *sampler, const pi_pids *processes);

/* Call it once a period. */
void pi_sampler_tick(struct pi_sampler *sampler);
/* Until the next tick the job is left alone. */
void pi_sampler_pause(struct pi_sampler *sampler);

/* A process has traced calls that return to `address`, which is `own_address` in a file. */
void pi_sampler_add_site(struct pi_sampler *sampler, int process, uint64_t address,
                         const char *path, uint64_t own_address);

/* Whether a process has loaded a library through which it may yet use a GPU. */
bool pi_sampler_expects_gpu(struct pi_sampler *sampler);

/* Whether a process, which may have ended, had such a file among its code when last looked at. */
bool pi_sampler_saw_library(const struct pi_sampler *sampler, bool (*is_such)(const char *path));

#endif
