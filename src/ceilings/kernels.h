/* The loops that find the ceilings. Every set computes the same, with vectors of its own width. */
#ifndef PI_CEILINGS_KERNELS_H
#define PI_CEILINGS_KERNELS_H

#include "base/common.h"

/* Data is aligned to this, and its size is a multiple of the next. */
#define PI_KERNEL_ALIGNMENT 64
#define PI_KERNEL_BLOCK PI_KIB
/* What the arithmetic kernels work on: 24 of the widest vectors. */
#define PI_ARITHMETIC_BYTES 1536

struct pi_kernel_set {
    const char *name;
    bool (*is_usable)(void); /* On this CPU. */
    /* `rounds` times, each value gains `factor` times itself: two operations. */
    void (*grow_doubles)(double *values, size_t rounds, double factor);
    void (*grow_floats)(float *values, size_t rounds, float factor);
    /* These go through `bytes` of data, `passes` times. */
    uint64_t (*read)(const double *data, size_t bytes, size_t passes); /* Gives the XOR of all. */
    void (*update)(double *data, size_t bytes, size_t passes);         /* Adds 1 to each value. */
    void (*add)(double *data, size_t bytes, size_t passes); /* The second half to the first. */
};

#define PI_KERNEL_SET_NAMES "avx512|avx2|avx|sse2|neon|portable"

/* Those of this build, the widest first and the portable one last. NULL past the end. */
const struct pi_kernel_set *pi_kernel_set_at(size_t index);
/* By name, or without one the widest. NULL if this CPU cannot run it. */
const struct pi_kernel_set *pi_find_kernel_set(const char *name);

#endif
