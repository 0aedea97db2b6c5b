/* Compiles only if our declarations of NVTX agree with NVIDIA's own headers. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "record/cuda/nvtx_api.h"
#include "same_member.h"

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
