/* Compiles only if our declarations of CUPTI agree with NVIDIA's own headers, of CUDA 11.8 or
 * later. */
#include <cupti.h>

#include "record/cuda/cupti_api.h"
#include "same_member.h"

#define SAME_CUPTI(name, value) _Static_assert((long)CUPTI_##name == PI_CUPTI_##name, #name);
#define SAME_CU(name, value) _Static_assert((long)CU_##name == PI_CU_##name, #name);
PI_CUPTI_CONSTANTS(SAME_CUPTI)
PI_CU_CONSTANTS(SAME_CU)

#define KERNEL(theirs)                                                                             \
    SAME(pi_cupti_kernel, registers, theirs, registersPerThread);                                  \
    SAME(pi_cupti_kernel, start, theirs, start);                                                   \
    SAME(pi_cupti_kernel, end, theirs, end);                                                       \
    SAME(pi_cupti_kernel, device, theirs, deviceId);                                               \
    SAME(pi_cupti_kernel, stream, theirs, streamId);                                               \
    SAME(pi_cupti_kernel, grid[0], theirs, gridX);                                                 \
    SAME(pi_cupti_kernel, grid[2], theirs, gridZ);                                                 \
    SAME(pi_cupti_kernel, block[0], theirs, blockX);                                               \
    SAME(pi_cupti_kernel, block[2], theirs, blockZ);                                               \
    SAME(pi_cupti_kernel, static_shared_memory, theirs, staticSharedMemory);                       \
    SAME(pi_cupti_kernel, dynamic_shared_memory, theirs, dynamicSharedMemory);                     \
    SAME(pi_cupti_kernel, correlation, theirs, correlationId);                                     \
    SAME(pi_cupti_kernel, name, theirs, name);                                                     \
    SAME(pi_cupti_kernel, graph, theirs, graphId)
#define TRANSFER(theirs, our_correlation)                                                          \
    SAME(pi_cupti_transfer, bytes, theirs, bytes);                                                 \
    SAME(pi_cupti_transfer, start, theirs, start);                                                 \
    SAME(pi_cupti_transfer, end, theirs, end);                                                     \
    SAME(pi_cupti_transfer, device, theirs, deviceId);                                             \
    SAME(pi_cupti_transfer, stream, theirs, streamId);                                             \
    SAME(pi_cupti_transfer, our_correlation, theirs, correlationId)
#define COPY(theirs, our_correlation)                                                              \
    TRANSFER(theirs, our_correlation);                                                             \
    SAME(pi_cupti_transfer, direction, theirs, copyKind);                                          \
    SAME(pi_cupti_transfer, from, theirs, srcKind);                                                \
    SAME(pi_cupti_transfer, to, theirs, dstKind)
#define OVERHEAD(theirs)                                                                           \
    SAME(pi_cupti_overhead, reason, theirs, overheadKind);                                         \
    SAME(pi_cupti_overhead, object, theirs, objectKind);                                           \
    SAME(pi_cupti_overhead, thread, theirs, objectId.pt.threadId);                                 \
    SAME(pi_cupti_overhead, start, theirs, start);                                                 \
    SAME(pi_cupti_overhead, end, theirs, end)

SAME(pi_cupti_call, function, CUpti_ActivityAPI, cbid);
SAME(pi_cupti_call, start, CUpti_ActivityAPI, start);
SAME(pi_cupti_call, end, CUpti_ActivityAPI, end);
SAME(pi_cupti_call, thread, CUpti_ActivityAPI, threadId);
SAME(pi_cupti_call, correlation, CUpti_ActivityAPI, correlationId);

/* A header keeps the earlier revisions too. These are CUDA 11's. */
KERNEL(CUpti_ActivityKernel5);
KERNEL(CUpti_ActivityKernel6);
KERNEL(CUpti_ActivityKernel7);
KERNEL(CUpti_ActivityKernel8);
COPY(CUpti_ActivityMemcpy3, correlation);
COPY(CUpti_ActivityMemcpy4, correlation);
COPY(CUpti_ActivityMemcpy5, correlation);
COPY(CUpti_ActivityMemcpyPtoP2, peer_correlation);
COPY(CUpti_ActivityMemcpyPtoP3, peer_correlation);
COPY(CUpti_ActivityMemcpyPtoP4, peer_correlation);
TRANSFER(CUpti_ActivityMemset2, correlation);
TRANSFER(CUpti_ActivityMemset3, correlation);
TRANSFER(CUpti_ActivityMemset4, correlation);
OVERHEAD(CUpti_ActivityOverhead);

#if CUDA_VERSION >= 12000
_Static_assert(CUPTI_RUNTIME_TRACE_CBID_cudaGraphInstantiate_v12000 == PI_CUPTI_CALL_OF_CUDA_12,
               "12");
KERNEL(CUpti_ActivityKernel9);
#endif
#if CUPTI_API_VERSION >= 26
PI_CUPTI_LATER_CONSTANTS(SAME_CUPTI)
COPY(CUpti_ActivityMemcpy6, correlation);
OVERHEAD(CUpti_ActivityOverhead2);
OVERHEAD(CUpti_ActivityOverhead3);
#endif
#if CUPTI_API_VERSION >= 130000
KERNEL(CUpti_ActivityKernel10);
#endif
#if CUPTI_API_VERSION >= 130100
KERNEL(CUpti_ActivityKernel11);
#endif
