/*
 * As much of CUPTI as the collector needs. Its records only grow at their ends from CUDA 11 to 13,
 * so these are their common beginnings. tests/collectors/cupti_declarations.c checks all of it.
 */
#ifndef PI_RECORD_CUDA_CUPTI_API_H
#define PI_RECORD_CUDA_CUPTI_API_H

#include "base/common.h"

#define PI_CUPTI_CONSTANTS(X)                                                                      \
    X(SUCCESS, 0)                                                                                  \
    X(ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, 39)                                                \
    X(CB_DOMAIN_DRIVER_API, 1)                                                                     \
    X(CB_DOMAIN_RUNTIME_API, 2)                                                                    \
    X(ACTIVITY_KIND_MEMCPY, 1)                                                                     \
    X(ACTIVITY_KIND_MEMSET, 2)                                                                     \
    X(ACTIVITY_KIND_DRIVER, 4)                                                                     \
    X(ACTIVITY_KIND_RUNTIME, 5)                                                                    \
    X(ACTIVITY_KIND_CONCURRENT_KERNEL, 10)                                                         \
    X(ACTIVITY_KIND_OVERHEAD, 17)                                                                  \
    X(ACTIVITY_KIND_MEMCPY2, 22)                                                                   \
    X(ACTIVITY_FLAG_FLUSH_FORCED, 1)                                                               \
    X(ACTIVITY_THREAD_ID_TYPE_SYSTEM, 1)                                                           \
    X(ACTIVITY_OBJECT_THREAD, 2)                                                                   \
    X(ACTIVITY_OVERHEAD_DRIVER_COMPILER, 1)                                                        \
    X(ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION, 2 << 16)                                            \
    X(ACTIVITY_OVERHEAD_CUPTI_RESOURCE, 3 << 16)

/* Since CUDA 12.4. */
#define PI_CUPTI_LATER_CONSTANTS(X)                                                                \
    X(ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING, 4 << 16)                                 \
    X(ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING, 5 << 16)                                            \
    X(ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST, 7 << 16)

/* The number of a function of the runtime that came with CUDA 12.0. */
#define PI_CUPTI_CALL_OF_CUDA_12 443

#define PI_CU_CONSTANTS(X)                                                                         \
    X(DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                   \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                               \
    X(DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

#define PI_CUPTI_ENUMERATOR(name, value) PI_CUPTI_##name = (value),
#define PI_CU_ENUMERATOR(name, value) PI_CU_##name = (value),
enum {
    PI_CUPTI_CONSTANTS(PI_CUPTI_ENUMERATOR)
    PI_CUPTI_LATER_CONSTANTS(PI_CUPTI_ENUMERATOR) PI_CU_CONSTANTS(PI_CU_ENUMERATOR)
};

struct pi_cupti_kernel {
    uint32_t kind;
    uint16_t unused_0;
    uint16_t registers;
    uint64_t unused_1;
    uint64_t start;
    uint64_t end;
    uint64_t unused_2;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    int32_t grid[3];
    int32_t block[3];
    int32_t static_shared_memory;
    int32_t dynamic_shared_memory;
    uint32_t unused_3[2];
    uint32_t correlation;
    int64_t unused_4;
    const char *name;
    uint32_t unused_5[11];
    uint32_t graph;
};

/* A copy within one device's reach, a memset, or a copy between devices. */
struct pi_cupti_transfer {
    uint32_t kind;
    uint8_t direction; /* These three only of copies. */
    uint8_t from;
    uint8_t to;
    uint64_t bytes;
    uint64_t start;
    uint64_t end;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    uint32_t correlation; /* Between devices, it is `peer_correlation`. */
    uint32_t unused[3];
    uint32_t peer_correlation;
};

struct pi_cupti_call {
    uint32_t kind;
    uint32_t function;
    uint64_t start;
    uint64_t end;
    uint32_t process;
    uint32_t thread;
    uint32_t correlation;
};

struct pi_cupti_overhead {
    uint32_t kind;
    uint32_t reason;
    uint32_t object;
    uint32_t process;
    uint32_t thread;
    uint64_t start;
    uint64_t end;
};

typedef void (*pi_cupti_lend)(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void (*pi_cupti_return)(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                size_t filled);
typedef void (*pi_cupti_callback)(void *data, int domain, uint32_t id, const void *details);

/* Each returns a status. */
#define PI_CUPTI_FUNCTIONS(X)                                                                      \
    X(cuptiGetVersion, uint32_t *version)                                                          \
    X(cuptiGetResultString, int status, const char **text)                                         \
    X(cuptiGetCallbackName, int domain, uint32_t function, const char **name)                      \
    X(cuptiGetTimestamp, uint64_t *now)                                                            \
    X(cuptiSubscribe, void **subscriber, pi_cupti_callback callback, void *data)                   \
    X(cuptiUnsubscribe, void *subscriber)                                                          \
    X(cuptiGetThreadIdType, int *type)                                                             \
    X(cuptiSetThreadIdType, int type)                                                              \
    X(cuptiActivityRegisterCallbacks, pi_cupti_lend lend, pi_cupti_return take_back)               \
    X(cuptiActivityEnable, int kind)                                                               \
    X(cuptiActivityDisable, int kind)                                                              \
    X(cuptiActivityFlushAll, uint32_t flags)                                                       \
    X(cuptiActivityGetNextRecord, uint8_t *buffer, size_t filled, void **record)                   \
    X(cuptiActivityGetNumDroppedRecords, void *context, uint32_t stream, size_t *count)

/* NULL in older versions. */
#define PI_CUPTI_LATER_FUNCTIONS(X)                                                                \
    X(cuptiActivityEnableRuntimeApi, uint32_t function, uint8_t enables)                           \
    X(cuptiActivityEnableDriverApi, uint32_t function, uint8_t enables)

#define PI_CU_FUNCTIONS(X)                                                                         \
    X(cuDriverGetVersion, int *version)                                                            \
    X(cuDeviceGetCount, int *count)                                                                \
    X(cuDeviceGet, int *device, int ordinal)                                                       \
    X(cuDeviceGetName, char *name, int size, int device)                                           \
    X(cuDeviceGetAttribute, int *value, int attribute, int device)                                 \
    X(cuDeviceTotalMem_v2, size_t *bytes, int device)

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PI_CUPTI_MEMBER(name, ...) int (*name)(__VA_ARGS__);

extern struct pi_cuda_functions {
    PI_CUPTI_FUNCTIONS(PI_CUPTI_MEMBER)
    PI_CUPTI_LATER_FUNCTIONS(PI_CUPTI_MEMBER)
    PI_CU_FUNCTIONS(PI_CUPTI_MEMBER)
} pi_cuda;

#endif
