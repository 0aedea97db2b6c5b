/* The CPUs that this process may use, their caches, and the data that fits each. */
#ifndef PI_CEILINGS_CPUS_H
#define PI_CEILINGS_CPUS_H

#include "base/vector.h"

#define PI_MOST_CPUS 8192
/* L1 to L4, and then memory. */
#define PI_MEMORY_LEVEL 4
#define PI_LEVEL_COUNT 5

struct pi_cache {
    uint64_t bytes;    /* 0 if there is none, or the kernel does not tell. */
    int64_t first_cpu; /* Of those that share it. */
};

struct pi_cpu {
    int64_t number;
    int64_t core;      /* The first CPU of its core. */
    size_t turn;       /* How many usable CPUs of that core come before it. */
    size_t line_bytes; /* Or 0. */
    struct pi_cache caches[PI_MEMORY_LEVEL];
};
typedef PI_VECTOR(struct pi_cpu) pi_cpus;

/* Only their numbers. False when memory runs out. */
bool pi_list_usable_cpus(pi_cpus *cpus);
/* From `folder`, as /sys/devices/system/cpu. Then each core comes once before any comes twice. */
void pi_describe_cpus(pi_cpus *cpus, const char *folder);

/* "" if /proc/cpuinfo names none, as on most Arm machines. */
void pi_read_cpu_model(char *model, size_t size);

/* Of all those caches of a level that the CPUs use. */
uint64_t pi_cache_bytes(const struct pi_cpu *cpus, size_t count, size_t level);

/*
 * The bytes for cpus[index] to work on while all work, so that they come from this level and no
 * other. 0 if there is no such size, or if all together would take over `most_bytes`.
 */
size_t pi_working_set(const struct pi_cpu *cpus, size_t count, size_t index, size_t level,
                      uint64_t most_bytes);

/* The bytes of the caches before this level that fall to cpus[index]. */
uint64_t pi_bytes_before(const struct pi_cpu *cpus, size_t count, size_t index, size_t level);

#endif
