/* The peak rates of GPUs. */
#ifndef PI_ANALYSIS_PEAKS_H
#define PI_ANALYSIS_PEAKS_H

#include "analysis/operator_cost.h"

/* 0 is unknown, or a unit that the GPU lacks. */
struct pi_peaks {
    const char *name; /* Static; NULL for a GPU that is not listed. */
    int generation;
    int processors;
    int gib;     /* Only where memory size tells models apart. */
    double fp64; /* TFLOPS, of matrix products. */
    double fp32;
    double tf32;
    double fp16;
    double bf16;
    double fp8;
    double bandwidth; /* GB/s, which is bytes per nanosecond. */
    double host_link; /* GB/s, one way. */
};

/* NULL past the last. */
const struct pi_peaks *pi_known_gpu(size_t index);

/* The first model that has all the words, as "h100" or "a100 sxm4 80gb"; or NULL. */
const struct pi_peaks *pi_find_gpu(const char *words);

/* From what a profile says of its device; or NULL. */
const struct pi_peaks *pi_recognise_gpu(const char *name, int generation, int processors,
                                        int64_t memory);

/* `given` is a whole model, or has only `fp16`, for every type, and `bandwidth`. */
struct pi_peaks pi_override_peaks(const struct pi_peaks *known, const struct pi_peaks *given);

double pi_peak_tflops(const struct pi_peaks *peaks, enum pi_precision precision,
                      bool uses_tensor_cores);

/* The least time that one call can take, or 0 when unknown. */
double pi_floor_ns(const struct pi_peaks *peaks, const struct pi_operator_cost *cost,
                   bool uses_tensor_cores);

#endif
