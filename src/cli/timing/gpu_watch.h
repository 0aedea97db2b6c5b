/*
 * Samples the job's GPUs in a process of its own. A driver may take seconds to start, hang or
 * crash, and none of that may hold up the command or the signals on their way to it.
 */
#ifndef PI_CLI_TIMING_GPU_WATCH_H
#define PI_CLI_TIMING_GPU_WATCH_H

#include "measure/components/job_gpus.h"
#include "record/child.h"

/* What is not known is NAN. */
struct pi_watched_gpu {
    char id[16];
    char name[96];
    char bus_id[32];
    /* Of the latest sample. */
    double load_percent;
    double memory_bytes;
    double watts;
    /* From the first sample to the latest. */
    double mean_load_percent;
    double peak_memory_bytes;
    double peak_own_memory_bytes; /* Of the command's processes. */
    double joules;
};

struct pi_gpu_figures {
    size_t count;
    struct pi_watched_gpu devices[PI_MOST_JOB_GPUS];
    int64_t sampled_ns; /* From the first sample to the latest. */
    char fault[256];    /* Why there is no device. */
};

/* Start from zero. */
struct pi_gpu_watch {
    bool was_started;
    pid_t pid;
    struct pi_gpu_board *board;
};

void pi_gpu_watch_start(struct pi_gpu_watch *watch, struct pi_child *child, int64_t interval_ns);
void pi_gpu_watch_read(const struct pi_gpu_watch *watch, struct pi_gpu_figures *figures);
void pi_gpu_watch_stop(struct pi_gpu_watch *watch);

#endif
