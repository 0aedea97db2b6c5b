/* "HOST-PID.samples.json": a process's stacks, the lines of its calls, and its use of the host. */
#ifndef PI_SAMPLING_SAMPLES_FILE_H
#define PI_SAMPLING_SAMPLES_FILE_H

#include "base/intern.h"
#include "base/keys.h"
#include "record/processes.h"
#include "record/trace_file.h"

struct pi_samples_file {
    struct pi_trace_file file;
    const struct pi_strings *frames;
    int process;
    int64_t period;
    struct pi_launched_rank place;
    uint64_t lost_samples;
    struct pi_keys stacks; /* Each is its caller's number and a frame. They count from 1. */
    int64_t stamp;         /* The time of the events that have none of their own. */
};

/* Replaces an earlier file of the process. */
void pi_samples_file_init(struct pi_samples_file *file, const char *folder, int process,
                          const struct pi_strings *frames, int64_t period);
void pi_samples_file_deinit(struct pi_samples_file *file);

/* The number of the stack with these frames, innermost first. */
uint32_t pi_add_stack(struct pi_samples_file *file, const uint32_t *frames, size_t count);

/* A thread was there from `start` to `end`, which differ only where it was blocked all along. */
void pi_add_stack_sample(struct pi_samples_file *file, int thread, uint32_t stack, int64_t start,
                         int64_t end, bool is_blocked);

/* Where the calls come from that name this address in the process's trace. */
void pi_add_call_site(struct pi_samples_file *file, uint64_t address, uint32_t stack);

/* `used` holds what it used in the `ns` before `time`, and its levels then. */
void pi_add_host_use(struct pi_samples_file *file, int64_t time, int64_t ns,
                     const struct pi_resources *used);

/* 0, or the errno that has ended the writing. */
int pi_flush_samples(struct pi_samples_file *file, bool is_last);

#endif
