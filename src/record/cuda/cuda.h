/* What the files of the CUDA collector share. */
#ifndef PI_RECORD_CUDA_CUDA_H
#define PI_RECORD_CUDA_CUDA_H

#include "record/cuda/cupti_api.h"
#include "record/sink.h"

/* library.c */

#define PI_CHOSEN_CUPTI "PROFILEINSIGHT_CUPTI_LIBRARY"

/* Fills `pi_cuda`. If it cannot, it tells the user why. */
bool pi_open_cupti(void);

/* Tells the sink of the devices. False while the driver is not ready. */
bool pi_describe_cuda_devices(void);

/* records.c */

/* Learns the names of CUDA's functions. Once, before any other of these. */
void pi_learn_cuda_calls(void);

/* Turns CUPTI's tracing of the calls that we leave out on or off, where it can do that. */
void pi_trace_trivial_calls(bool traces);

/* `offset` is added to CUPTI's times. */
void pi_add_cupti_record(const void *record, int64_t offset);

#endif
