/* What this process may use, and running work on it. */
#ifndef PI_BASE_MACHINE_H
#define PI_BASE_MACHINE_H

#include "base/common.h"

#define PI_MAX_THREADS 64

size_t pi_machine_cores(void);
/* With those that this process may not use. */
size_t pi_machine_all_cores(void);

/* Bytes: the machine's memory, or the limit of the cgroup or the address space where lower. */
uint64_t pi_machine_memory(void);

/* The lowest limit on the cgroups that `membership` (as /proc/self/cgroup) lists, with their
 * parents, under `mount` (as /sys/fs/cgroup). UINT64_MAX when there is none. */
uint64_t pi_cgroup_memory(const char *membership, const char *mount);
/* The same for the whole cores that their quotas of CPU time allow, but at least 1. */
uint64_t pi_cgroup_cores(const char *membership, const char *mount);

/*
 * Call task(context, index) for each index below `count`, on up to `threads` threads, the caller's
 * among them. Indexes begin in order. False if any call was.
 */
bool pi_parallel_for(size_t threads, size_t count, bool (*task)(void *context, size_t index),
                     void *context);

#endif
