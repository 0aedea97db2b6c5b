/* In timeline mode, every call and every addition to a counter, up to a limit. */
#ifndef PI_MEASURE_TIMELINE_H
#define PI_MEASURE_TIMELINE_H

#include <stdio.h>

#include "measure/calls.h"

/* Outside timeline mode these do nothing. `values` has one for each component of the call. */
void pi_timeline_add_call(struct pi_thread *thread, const struct pi_node *node,
                          const struct pi_call *call, int64_t end_ns, const double *values);
void pi_timeline_add_amount(struct pi_thread *thread, const struct pi_node *counter, double amount);

/* A Chrome trace in PyTorch's dialect, from any thread. The results say whose it is. */
void pi_timeline_write(FILE *stream, const struct pi_results *results);

void pi_timeline_after_fork(void);

#endif
