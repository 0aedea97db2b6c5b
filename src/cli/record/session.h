/* What the files of the `record` command share. */
#ifndef PI_CLI_RECORD_SESSION_H
#define PI_CLI_RECORD_SESSION_H

#include "cli/cli.h"
#include "record/recorder.h"

#define PI_MOST_NOTES 32

struct pi_session {
    const struct pi_arguments *arguments;
    struct pi_recorder recorder;
    int signal;                 /* That asks for a capture; or 0. */
    int process;                /* Of --pid; or 0. */
    const char *sampling_limit; /* Why no timer stands in for perf_event; or NULL. */
    const char *stack_limit;    /* Why samples are not unwound; or NULL. */

    atomic_bool is_recorder_done;
    bool has_captured;
    bool has_verdict;
    bool has_outlasted_job; /* The last capture did. */

    /* The log of the GPUs, which has a thread too, since a driver may be slow to answer. */
    bool logs_gpus;
    bool has_gpu_thread;
    atomic_int gpu_capture; /* That is being logged; or -1. */
    atomic_bool is_gpu_log_over;

    pthread_mutex_t notes_lock;
    size_t note_count;
    uint64_t notes[PI_MOST_NOTES]; /* Hashes of what has been said. */
};

/* Whether --without names it. */
bool pi_is_left_out(const struct pi_arguments *arguments, const char *name);

/* job.c: each returns when the job has ended, or with --pid when the recording has. */

struct pi_error *pi_record_command(struct pi_session *session);
struct pi_error *pi_record_process(struct pi_session *session);

/* threads.c */

/* With all signals blocked. False, after a note, if there can be no recording. */
bool pi_start_recorder(struct pi_session *session);
void pi_join_recorder(struct pi_session *session);

/* verdict.c */

/* One line on standard error, unless it has been said. */
void pi_note(struct pi_session *session, const char *format, ...) PI_PRINTF(2, 3);
/* `context` is the session. */
void pi_give_verdict(void *context, const struct pi_capture_result *result);

#endif
