/*
 * NCCL marks each of its calls with an NVTX range, whose payload has the size and the communicator.
 * That works however the job links NCCL, and leaves its one profiler plugin to the job.
 */
#ifndef PI_RECORD_CUDA_NCCL_H
#define PI_RECORD_CUDA_NCCL_H

#include "record/cuda/nvtx_api.h"
#include "record/sink.h"

/* Learns a communicator from the call that makes it. Needed outside captures too. */
void pi_note_nccl_call(const char *function, const struct pi_nvtx_payload *payload);

/* What the call moves; false if nothing. `payload` may be NULL. The calls of a group are launched
 * by its ncclGroupEnd, which gets their sum if they are alike. */
bool pi_describe_nccl_call(const char *function, const struct pi_nvtx_payload *payload,
                           struct pi_sink_message *message);

#endif
