/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef PI_TESTS_RANDOM_H
#define PI_TESTS_RANDOM_H

#include "base/common.h"

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline size_t random_below(uint64_t *state, size_t limit)
{
    return (size_t)(random_next(state) % limit);
}

#define RANDOM_ITEM(state, array) ((array)[random_below(state, PI_COUNT(array))])

#endif
