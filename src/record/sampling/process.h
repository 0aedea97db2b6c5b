/* One sampled process, and its threads. */
#ifndef PI_SAMPLING_PROCESS_H
#define PI_SAMPLING_PROCESS_H

#include "record/sampling/perf.h"
#include "record/sampling/sampler.h"
#include "record/sampling/samples_file.h"
#include "record/sampling/thread_probe.h"
#include "record/sampling/unwind.h"

/* What the processes share. */
struct pi_sampling {
    struct pi_sampler_options options;
    struct pi_modules modules;
    struct pi_sampler_tally tally;
    size_t thread_count;
    size_t tick;
    size_t light_cost;      /* Of a look at each such thread, so far in this tick. */
    size_t light_stride;    /* Each is looked at once in this many ticks. */
    uint32_t unknown_frame; /* Of a thread that runs, and gives no stack. */
    struct pi_snapshot snapshot;
};

struct pi_sampled_thread {
    struct pi_thread_probe probe;
    struct pi_perf_source perf;
    bool has_tried_perf;
    bool may_be_replaced;   /* By another thread that has called exec(), and so has taken its id. */
    int64_t sampled_cpu_ns; /* How much of its CPU time the samples stand for. */
    uint32_t idle_ticks;
    int64_t looked_at;
    bool had_moved; /* Between the last two looks. */
    bool is_light;  /* It was blocked then, and had hardly run since the look before. */
    /* The wait that it is in, and that is not written yet; the stack is 0 if there is none. */
    uint32_t blocked_stack;
    int64_t blocked_from;
    int64_t blocked_until;
};

struct pi_sampled_process {
    int id;
    bool is_gone;
    struct pi_address_space space;
    struct pi_samples_file file;
    PI_VECTOR(struct pi_sampled_thread) threads;
    struct pi_resources used; /* Since it started, as of `used_at`; which is 0 at first. */
    int64_t used_at;
    int sink_thread;       /* Of the injected library; or 0. It is not sampled. */
    int64_t sink_bytes[2]; /* That it has written: in all, and to disk. */
};

void pi_find_threads(struct pi_sampling *sampling, struct pi_sampled_process *process);
void pi_sample_threads(struct pi_sampling *sampling, struct pi_sampled_process *process);
/* Writes the waits that are going on, as far as they have come. */
void pi_settle_waits(struct pi_sampled_process *process);
void pi_release_threads(struct pi_sampling *sampling, struct pi_sampled_process *process);

/* host_use.c */

/* Adds its use since the last time to the tally and its file. Returns its resident bytes, which the
 * kernel may round down to 0 and this does not; or 0 if it has ended. */
int64_t pi_measure_process(struct pi_sampling *sampling, struct pi_sampled_process *process,
                           bool may_be_newborn);
/* Once it is reaped, so that what is counted already does not count again. `parent` may be NULL. */
void pi_bequeath_use(struct pi_sampled_process *child, struct pi_sampled_process *parent);

/* process.c: one that the thread took itself. */
void pi_add_timer_snapshot(struct pi_sampling *sampling, struct pi_sampled_process *process,
                           int thread, const struct pi_snapshot *snapshot);

#endif
