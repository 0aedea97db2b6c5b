/* Stand-ins for NVIDIA's driver and CUPTI, built from their own headers, so that the CUDA collector
 * runs without a GPU. A job says what it did, and CUPTI's stand-in records that as the real one
 * would.
 *
 * $STAND_IN_CUPTI and $STAND_IN_DRIVER are the versions that they claim. With $STAND_IN_BUSY, the
 * last kernel has never finished, so only a forced flush returns a buffer that is not full. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <cupti.h>
#include <stdbool.h>
#include <stdlib.h>

static inline int stand_in_setting(const char *name, int otherwise)
{
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

/* Times are CUPTI's. */
struct stand_in_work {
    uint64_t start;
    uint64_t end;
    uint32_t correlation;
};

uint64_t stand_in_now(void);
bool stand_in_is_tracing(void);
/* A call that began then and ends now. Returns its correlation. */
uint32_t stand_in_call(CUpti_ActivityKind kind, CUpti_CallbackId function, uint64_t start);
void stand_in_kernel(struct stand_in_work work, const char *name, uint32_t graph);
/* `kind` is that of a copy, a copy between devices, or a memset. */
void stand_in_transfer(struct stand_in_work work, CUpti_ActivityKind kind, uint64_t bytes);
void stand_in_overhead(struct stand_in_work work, CUpti_ActivityOverheadKind reason);
void stand_in_drop(size_t count);

#endif
