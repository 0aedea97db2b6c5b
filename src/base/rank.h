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

static inline int pi_environment_count(const char *name)
{
    const char *text = getenv(name);
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : -1;
    return value < 0 || value > INT_MAX || end == text || *end ? -1 : (int)value;
}

/* The innermost launcher comes first. A batch script has SLURM_PROCID, but is no step. */
static inline struct pi_launched_rank pi_launched_rank(void)
{
    static const char *const names[][2] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < PI_COUNT(names); i++) {
        int rank = pi_environment_count(names[i][0]);
        int count = pi_environment_count(names[i][1]);
        if (rank >= 0 && rank < count)
            return (struct pi_launched_rank){rank, count};
    }
    return (struct pi_launched_rank){-1, -1};
}

#endif
