/* Other processes: who descends from whom, and what they have used. */
#ifndef PI_RECORD_PROCESSES_H
#define PI_RECORD_PROCESSES_H

#include <sys/types.h>

#include "base/vector.h"

typedef PI_VECTOR(pid_t) pi_pids;

/* Both append, and are false if memory ran out. Parents come before their children. */
bool pi_list_children(pid_t parent, pi_pids *pids);
bool pi_add_descendants(pi_pids *pids);

enum pi_use {
    PI_USE_USER_NS,
    PI_USE_SYSTEM_NS,
    PI_USE_MAJOR_FAULTS,
    PI_USE_MINOR_FAULTS,
    PI_USE_VOLUNTARY_SWITCHES,
    PI_USE_FORCED_SWITCHES,
    PI_USE_READ_BYTES, /* Through read() and its kin, from anywhere. */
    PI_USE_WRITTEN_BYTES,
    PI_USE_DISK_READ_BYTES,
    PI_USE_DISK_WRITTEN_BYTES,
    /* These are levels, which an ended process no longer has. */
    PI_USE_RESIDENT_BYTES,
    PI_USE_VIRTUAL_BYTES,
    PI_USE_THREADS,
    PI_USE_PROCESSES,
    PI_USE_COUNT,
};

/* A sum over processes. Start from zero. */
struct pi_resources {
    int64_t of[PI_USE_COUNT];
    int64_t largest_resident_bytes; /* The highest peak of any one. */
    int64_t reaped_ns;              /* Of the CPU time, that of reaped children. */
    pid_t parent;                   /* Of the last that was added. */
    bool lacks_transfers;           /* The bytes read and written are unknown. */
};

/* NAN if it is unknown. */
double pi_resource(const struct pi_resources *usage, enum pi_use use);

/* Add a process, with the children that it has reaped. False if it is gone. */
bool pi_add_resources(pid_t pid, struct pi_resources *usage);

/* Reap an ended child of ours, and add it likewise. Returns its status, as from wait(). */
int pi_reap(pid_t pid, struct pi_resources *usage);

/* In a process of ours that was just forked, so that it holds no pipe of the job's open. */
void pi_close_descriptors(int except);

#endif
