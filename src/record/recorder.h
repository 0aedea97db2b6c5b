/*
 * Follows a job's captures, on a thread of its own: samples while they run, and tells when each is
 * over. A process that has a collector decides when it is captured; the rest go by our clock.
 */
#ifndef PI_RECORD_RECORDER_H
#define PI_RECORD_RECORDER_H

#include <pthread.h>

#include "record/launch.h"
#include "record/status.h"

struct pi_capture_result {
    int number;
    struct pi_sampler_tally tally;
    bool is_provisional; /* No GPU was used. Another capture follows if that changes. */
};

/* They run on the recorder's thread. */
struct pi_recorder_callbacks {
    void *context;
    void (*take_note)(void *context, const char *text);
    /* Sampling begins for a capture, or with -1 pauses. */
    void (*set_sampling)(void *context, int capture);
    /* Only for the first launcher, once the others have finished or are overdue. */
    void (*give_verdict)(void *context, const struct pi_capture_result *result);
};

struct pi_recorder {
    /* The caller sets these. */
    struct pi_recording recording;
    struct pi_record_orders orders;
    struct pi_sampler_options sampling;
    struct pi_recorder_callbacks callbacks;
    int64_t start;       /* Of the job, by pi_steady_time(). */
    bool has_collectors; /* False for a process that was running already. */
    bool stops_job;
    bool reports_at_exit;

    /* Between it and the thread that looks after the job. */
    atomic_bool has_job_ended;
    atomic_bool is_requested; /* The user has asked for a capture. */
    atomic_bool wants_processes;
    atomic_bool has_new_processes;
    atomic_bool wants_job_stopped;
    pthread_mutex_t lock;
    pi_pids processes; /* Under the lock: the job's, as last listed. */
};

/* Returns once no capture can follow. */
void pi_run_recorder(struct pi_recorder *recorder);

#endif
