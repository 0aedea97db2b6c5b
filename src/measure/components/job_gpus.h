/* The GPUs that count as the job's. */
#ifndef PI_MEASURE_COMPONENTS_JOB_GPUS_H
#define PI_MEASURE_COMPONENTS_JOB_GPUS_H

#include <profileinsight/gpu.h>

#include "base/common.h"

#define PI_MOST_JOB_GPUS 32

struct pi_job_gpus {
    struct pi_gpus *set;                      /* For pi_gpus_close(). */
    struct pi_gpu *devices[PI_MOST_JOB_GPUS]; /* Whole GPUs, each once. */
    size_t count;
    char fault[256]; /* Why there is none. */
};

/* Those of the setting GPUS; otherwise of CUDA_VISIBLE_DEVICES, if that is clear; otherwise all. */
void pi_open_job_gpus(struct pi_job_gpus *gpus);

/* The whole GPU's place in `devices`, or `count`. */
size_t pi_job_gpu_position(const struct pi_job_gpus *gpus, struct pi_gpu *gpu);

#endif
