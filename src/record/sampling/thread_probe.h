/* Looks at another process's thread through /proc, without stopping it or sending it a signal. */
#ifndef PI_SAMPLING_THREAD_PROBE_H
#define PI_SAMPLING_THREAD_PROBE_H

#include "record/sampling/snapshot.h"

struct pi_thread_probe {
    int thread;
    int schedule_file;
    int call_file;
    int64_t cpu_ns; /* These two are as of the last look, and 0 where the kernel keeps neither. */
    int64_t turns;
    bool was_blocked;
};

enum pi_thread_state {
    PI_THREAD_GONE,
    PI_THREAD_RUNNING, /* Or waiting for a core. */
    PI_THREAD_BLOCKED,
    PI_THREAD_STILL_BLOCKED, /* It has not run since the last look. */
    PI_THREAD_HIDDEN,        /* The system does not let us see. */
};

void pi_probe_open(struct pi_thread_probe *probe, int process, int thread);
void pi_probe_close(struct pi_thread_probe *probe);

/* Fills the snapshot for PI_THREAD_BLOCKED. */
enum pi_thread_state pi_probe_look(struct pi_thread_probe *probe, struct pi_snapshot *snapshot);

#endif
