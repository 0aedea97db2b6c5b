/* Snapshots of one running thread, which the kernel takes for each period of its CPU time. */
#ifndef PI_SAMPLING_PERF_H
#define PI_SAMPLING_PERF_H

#include "record/sampling/snapshot.h"

/* Starts zeroed. */
struct pi_perf_source {
    void *memory; /* NULL unless it is open. */
    bool excludes_kernel;
};

/* 0, or the errno with which the system refuses perf_event. */
int pi_perf_refusal(void);

/* 0, or an errno. */
int pi_perf_source_open(struct pi_perf_source *source, int thread, int64_t period);
void pi_perf_source_close(struct pi_perf_source *source);

/* The oldest that has not been taken. Adds those that found no room to *lost. */
bool pi_perf_source_take(struct pi_perf_source *source, struct pi_snapshot *snapshot,
                         uint64_t *lost);

#endif
