/* The event functions of CUDA's driver and of HIP, which differ in little but names. */
#ifndef PI_MEASURE_COMPONENTS_GPU_RUNTIMES_H
#define PI_MEASURE_COMPONENTS_GPU_RUNTIMES_H

#include "base/common.h"

#define PI_RUNTIME_NOT_READY 600
#define PI_RUNTIME_RELAXED_CAPTURE 2

enum pi_runtime_kind {
    PI_RUNTIME_CUDA,
    PI_RUNTIME_HIP,
};

/* Each returns 0 for success. */
struct pi_runtime {
    int (*create)(void **event, unsigned flags);
    int (*record)(void *event, void *stream);
    int (*query)(void *event);
    int (*synchronize)(void *event);
    int (*elapsed)(float *ms, void *first, void *last);
    int (*destroy)(void *event);
    int (*is_capturing)(void *stream, int *status);
    int (*exchange_capture_mode)(int *mode);

    /* NULL where the runtime has none. */
    int (*current_context)(void **context);
    int (*context_id)(void *context, unsigned long long *id);
    int (*count_devices)(int *count);
    int (*peek_at_error)(void);
    int (*clear_error)(void);

    const char *fault; /* Why it cannot be used, or NULL. */
};

/* Opens the library at the first call. It does not start CUDA, which could then not be forked. */
const struct pi_runtime *pi_get_runtime(enum pi_runtime_kind kind);

#endif
