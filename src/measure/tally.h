/* Running statistics that one thread updates and any other may copy, with no lock. */
#ifndef PI_MEASURE_TALLY_H
#define PI_MEASURE_TALLY_H

#include <profileinsight/measure.h>

#include "base/common.h"

/* For whatever one thread writes while another reads. On x86-64 these are plain moves. */
#define PI_LOAD(place)                                                                             \
    __extension__({                                                                                \
        __typeof__(place) loaded;                                                                  \
        __atomic_load(&(place), &loaded, __ATOMIC_ACQUIRE);                                        \
        loaded;                                                                                    \
    })
#define PI_STORE(place, value)                                                                     \
    do {                                                                                           \
        __typeof__(place) stored = (value);                                                        \
        __atomic_store(&(place), &stored, __ATOMIC_RELEASE);                                       \
    } while (0)
/* For a count that several threads change. Returns what it was. */
#define PI_ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_ACQ_REL)

/* Zeroed, it holds no values. */
struct pi_moments {
    uint64_t count;
    double sum, squares, min, max;
    double weight, weighted_sum;
};

struct pi_tally {
    uint64_t version;   /* Odd during an update. */
    int64_t open_since; /* The ticks at which a call in progress began, or 0. */
    struct pi_moments moments;
};

PI_INLINE void pi_tally_update(struct pi_tally *tally, double value, const double *weight)
{
    struct pi_moments *moments = &tally->moments;
    uint64_t version = tally->version;
    uint64_t count = moments->count;
    PI_STORE(tally->version, version + 1);
    PI_STORE(tally->open_since, 0);
    PI_STORE(moments->count, count + 1);
    PI_STORE(moments->sum, moments->sum + value);
    PI_STORE(moments->squares, moments->squares + value * value);
    if (PI_UNLIKELY(value < moments->min || count == 0))
        PI_STORE(moments->min, value);
    if (PI_UNLIKELY(value > moments->max || count == 0))
        PI_STORE(moments->max, value);
    if (weight) {
        PI_STORE(moments->weight, moments->weight + *weight);
        PI_STORE(moments->weighted_sum, moments->weighted_sum + *weight * value);
    }
    PI_STORE(tally->version, version + 2);
}

/* Ends the call in progress too. */
PI_INLINE void pi_tally_add(struct pi_tally *tally, double value)
{
    pi_tally_update(tally, value, NULL);
}

/* From any thread. */
struct pi_tally pi_tally_copy(const struct pi_tally *tally);

struct pi_moments pi_moments_of(double value);
void pi_moments_merge(struct pi_moments *total, const struct pi_moments *part);
void pi_moments_scale(struct pi_moments *moments, double factor);

/* All but `self`, which is NAN. */
struct pi_statistics pi_summarize(const struct pi_moments *moments, enum pi_component_kind kind);

#endif
