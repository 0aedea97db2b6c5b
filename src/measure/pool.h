/*
 * Memory that is never released, for one thread's tree. It is mapped directly, so that a region may
 * begin inside malloc() and measuring does not show among the job's allocations.
 */
#ifndef PI_MEASURE_POOL_H
#define PI_MEASURE_POOL_H

#include "base/common.h"

/* A zeroed pool is ready, and has no limit. */
struct pi_pool {
    char *free;
    size_t left;
    size_t taken;
    bool is_limited; /* By PROFILEINSIGHT_MAX_MEMORY_MB, together with all other such pools. */
};

/* Zeroed and aligned to 8 bytes, or NULL. Keeps errno. */
void *pi_pool_allocate(struct pi_pool *pool, size_t size);

void pi_pools_after_fork(void);

#endif
