/* Which process, rank and job this is. */
#ifndef PI_MEASURE_IDENTITY_H
#define PI_MEASURE_IDENTITY_H

#include "base/common.h"

struct pi_identity {
    char program[64];
    char host[72];
    int pid, parent_pid;
    int rank, rank_count; /* -1 if not known. */
    uint64_t job;         /* A hash of the launcher's name for the job, or 0. */
    int64_t start_unix_ns, end_unix_ns;
};

/* Read the launcher's variables at the start, since the job may change its environment later. */
void pi_identity_load(void);

struct pi_identity pi_identify(void);

/* Add a text to a hash that may be stored. */
uint64_t pi_stable_hash(uint64_t hash, const char *text);

#endif
