/* How a tool attaches to NVTX 3. tests/collectors/nvtx_declarations.c checks all of it. */
#ifndef PI_RECORD_CUDA_NVTX_API_H
#define PI_RECORD_CUDA_NVTX_API_H

#include "base/common.h"

#define PI_NVTX_CONSTANTS(X)                                                                       \
    X(ETID_CALLBACKS, 1)                                                                           \
    X(CB_MODULE_CORE, 1)                                                                           \
    X(CB_MODULE_CORE2, 5)                                                                          \
    X(CBID_CORE_RangeStartEx, 4)                                                                   \
    X(CBID_CORE_RangeStartA, 5)                                                                    \
    X(CBID_CORE_RangeStartW, 6)                                                                    \
    X(CBID_CORE_RangeEnd, 7)                                                                       \
    X(CBID_CORE_RangePushEx, 8)                                                                    \
    X(CBID_CORE_RangePushA, 9)                                                                     \
    X(CBID_CORE_RangePushW, 10)                                                                    \
    X(CBID_CORE_RangePop, 11)                                                                      \
    X(CBID_CORE2_DomainRangeStartEx, 2)                                                            \
    X(CBID_CORE2_DomainRangeEnd, 3)                                                                \
    X(CBID_CORE2_DomainRangePushEx, 4)                                                             \
    X(CBID_CORE2_DomainRangePop, 5)                                                                \
    X(CBID_CORE2_DomainRegisterStringA, 10)                                                        \
    X(CBID_CORE2_DomainRegisterStringW, 11)                                                        \
    X(CBID_CORE2_DomainCreateA, 12)                                                                \
    X(CBID_CORE2_DomainCreateW, 13)                                                                \
    X(MESSAGE_TYPE_ASCII, 1)                                                                       \
    X(MESSAGE_TYPE_UNICODE, 2)                                                                     \
    X(MESSAGE_TYPE_REGISTERED, 3)                                                                  \
    X(EXT_PAYLOAD_MODULEID, 2)                                                                     \
    X(PAYLOAD_TYPE_EXT, (int32_t)0xDFBD0009)

#define PI_NVTX_ENUMERATOR(name, value) PI_NVTX_##name = (value),
enum {
    PI_NVTX_CONSTANTS(PI_NVTX_ENUMERATOR)
};

/* Places in the table of the extension for payloads. */
enum {
    PI_NVTX_PUSH_PAYLOAD = 3,
    PI_NVTX_POP_PAYLOAD = 4,
};

typedef void (*pi_nvtx_function)(void);

struct pi_nvtx_callbacks {
    size_t size;
    int (*get_table)(int module, pi_nvtx_function ***table, unsigned *count);
};

struct pi_nvtx_payload {
    uint64_t schema;
    size_t size;
    const void *bytes;
};

struct pi_nvtx_attributes {
    uint16_t version;
    uint16_t size;
    uint32_t unused[3];
    int32_t payload_type;
    int32_t payload_count;
    const struct pi_nvtx_payload *payloads; /* If that type is PI_NVTX_PAYLOAD_TYPE_EXT. */
    int32_t message_type;
    const void *message;
};

struct pi_nvtx_segment {
    size_t id;
    size_t slot_count;
    intptr_t *slots;
};

struct pi_nvtx_extension {
    uint16_t nvtx_version;
    uint16_t size;
    uint16_t module;
    uint16_t compatibility;
    size_t segment_count;
    struct pi_nvtx_segment *segments;
};

#endif
