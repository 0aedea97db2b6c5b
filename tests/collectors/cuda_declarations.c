/* Compiles only if our declarations of CUPTI and NVTX agree with NVIDIA's own headers. */
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <stddef.h>

#include "record/cuda/cupti_api.h"
#include "record/cuda/nvtx_api.h"

#define SAME_CUPTI(name, value) _Static_assert((long)CUPTI_##name == PI_CUPTI_##name, #name);
#define SAME_CU(name, value) _Static_assert((long)CU_##name == PI_CU_##name, #name);
PI_CUPTI_CONSTANTS(SAME_CUPTI)
PI_CU_CONSTANTS(SAME_CU)

#define SIZE(type, member) sizeof(((type *)0)->member)
#define SAME(type, member, their_type, their_member)                                               \
    _Static_assert(offsetof(struct type, member) == offsetof(their_type, their_member) &&          \
                       SIZE(struct type, member) == SIZE(their_type, their_member),                \
                   #their_type "." #their_member)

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

#if CUPTI_API_VERSION >= 26
PI_CUPTI_LATER_CONSTANTS(SAME_CUPTI)
KERNEL(CUpti_ActivityKernel9);
COPY(CUpti_ActivityMemcpy6, correlation);
OVERHEAD(CUpti_ActivityOverhead2);
OVERHEAD(CUpti_ActivityOverhead3);
#endif
#if CUPTI_API_VERSION >= 130000
KERNEL(CUpti_ActivityKernel10);
#endif

#define SAME_NVTX(name, value) _Static_assert((long)NVTX_##name == PI_NVTX_##name, #name);
PI_NVTX_CONSTANTS(SAME_NVTX)
_Static_assert(NVTX3EXT_CBID_nvtxRangePushPayload == PI_NVTX_PUSH_PAYLOAD, "push");
_Static_assert(NVTX3EXT_CBID_nvtxRangePopPayload == PI_NVTX_POP_PAYLOAD, "pop");

SAME(pi_nvtx_callbacks, get_table, NvtxExportTableCallbacks, GetModuleFunctionTable);
SAME(pi_nvtx_payload, size, nvtxPayloadData_t, size);
SAME(pi_nvtx_payload, bytes, nvtxPayloadData_t, payload);
SAME(pi_nvtx_attributes, payload_type, nvtxEventAttributes_t, payloadType);
SAME(pi_nvtx_attributes, payload_count, nvtxEventAttributes_t, reserved0);
SAME(pi_nvtx_attributes, payloads, nvtxEventAttributes_t, payload);
SAME(pi_nvtx_attributes, message_type, nvtxEventAttributes_t, messageType);
SAME(pi_nvtx_attributes, message, nvtxEventAttributes_t, message);
SAME(pi_nvtx_segment, slot_count, nvtxExtModuleSegment_t, slotCount);
SAME(pi_nvtx_segment, slots, nvtxExtModuleSegment_t, functionSlots);
SAME(pi_nvtx_extension, module, nvtxExtModuleInfo_t, moduleId);
SAME(pi_nvtx_extension, segment_count, nvtxExtModuleInfo_t, segmentsCount);
SAME(pi_nvtx_extension, segments, nvtxExtModuleInfo_t, segments);
