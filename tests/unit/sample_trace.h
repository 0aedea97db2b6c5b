/*
 * A small input-bound job whose answer is known. In each step the host waits 6 ms for its data
 * loader, then launches a matrix product that runs for 3 ms.
 */
#ifndef PI_TESTS_SAMPLE_TRACE_H
#define PI_TESTS_SAMPLE_TRACE_H

#include "base/common.h"

#define SAMPLE_STEP_NS (10 * PI_MS)
#define SAMPLE_KERNEL_NS (3 * PI_MS)
/* The step's marker, a frame, the loader, an operator, its launch and its kernel. */
#define SAMPLE_EVENTS_PER_STEP 6

/* To be freed. Steps are numbered from 0, and each event is one line. */
char *sample_trace(int steps, int rank, int world_size);

#endif
