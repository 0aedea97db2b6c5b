/* This process's place in a job of many, as its launcher's variables give it. */
#ifndef PI_BASE_RANK_H
#define PI_BASE_RANK_H

#include <limits.h>
#include <stdlib.h>

#include "base/common.h"

/* Both are -1 outside such a job. */
struct pi_launched_rank {
    int rank;
    int count;
};

/* -1 for NULL, and for any text but a count. */
static inline int pi_count_in(const char *text)
{
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : -1;
    return value < 0 || value > INT_MAX || end == text || *end ? -1 : (int)value;
}

static inline int pi_environment_count(const char *name)
{
    return pi_count_in(getenv(name));
}

/* Of any process: `look_up` gives the count in one of its variables, or -1. */
static inline struct pi_launched_rank
pi_rank_by_variables(int (*look_up)(void *context, const char *name), void *context)
{
    /* The innermost launcher comes first. A batch script has SLURM_PROCID, but is no step. */
    static const char *const names[][2] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < PI_COUNT(names); i++) {
        int rank = look_up(context, names[i][0]);
        int count = look_up(context, names[i][1]);
        if (rank >= 0 && rank < count)
            return (struct pi_launched_rank){rank, count};
    }
    return (struct pi_launched_rank){-1, -1};
}

static inline int pi_look_up_own_variable(void *unused, const char *name)
{
    (void)unused;
    return pi_environment_count(name);
}

static inline struct pi_launched_rank pi_launched_rank(void)
{
    return pi_rank_by_variables(pi_look_up_own_variable, NULL);
}

#endif
