#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "stand_in.h"

#define DEVICE 1
#define STREAM 7

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_subscribed;
static _Atomic bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static _Atomic size_t dropped;
static _Atomic CUpti_ActivityThreadIdType thread_ids;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
/* Each record follows its size. */
static uint8_t *buffer;
static size_t capacity;
static size_t filled;

static int version(void)
{
    return stand_in_setting("STAND_IN_CUPTI", CUPTI_API_VERSION);
}

static void deliver(void)
{
    if (buffer)
        complete(NULL, 0, buffer, capacity, filled);
    buffer = NULL;
    capacity = filled = 0;
}

static void add(const void *record, size_t size)
{
    if (!enabled[((const CUpti_Activity *)record)->kind])
        return;
    pthread_mutex_lock(&lock);
    if (filled + sizeof size + size > capacity) {
        deliver();
        request(&buffer, &capacity, &(size_t){0});
    }
    if (buffer) {
        memcpy(buffer + filled, &size, sizeof size);
        memcpy(buffer + filled + sizeof size, record, size);
        filled += sizeof size + size;
    }
    dropped += !buffer;
    pthread_mutex_unlock(&lock);
}

#define ADD(type, ...) add(&(type){__VA_ARGS__}, sizeof(type))
#define ADD_WORK(type, ...)                                                                        \
    ADD(type, .start = work.start, .end = work.end, .correlationId = work.correlation,             \
        .deviceId = DEVICE, .contextId = 3, .streamId = STREAM, __VA_ARGS__)
#define ADD_KERNEL(type)                                                                           \
    ADD_WORK(type, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name, .graphId = graph,  \
             .gridX = 400, .gridY = 3, .gridZ = 2, .blockX = 128, .blockY = 2, .blockZ = 1,        \
             .registersPerThread = 40, .staticSharedMemory = 1000, .dynamicSharedMemory = 24)
#define ADD_COPY(type, direction, from)                                                            \
    ADD_WORK(type, .kind = kind, .bytes = bytes,                                                   \
             .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_##direction,                                   \
             .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_##from,                                         \
             .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)

uint64_t stand_in_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool stand_in_is_tracing(void)
{
    return enabled[CUPTI_ACTIVITY_KIND_OVERHEAD];
}

uint32_t stand_in_call(CUpti_ActivityKind kind, CUpti_CallbackId function, uint64_t start)
{
    static uint32_t correlation;
    bool is_system = thread_ids == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    ADD(CUpti_ActivityAPI, .kind = kind, .cbid = function, .start = start, .end = stand_in_now(),
        .threadId = (uint32_t)(is_system ? (pthread_t)syscall(SYS_gettid) : pthread_self()),
        .correlationId = ++correlation);
    return correlation;
}

void stand_in_kernel(struct stand_in_work work, const char *name, uint32_t graph)
{
    if (version() < 19)
        ADD_KERNEL(CUpti_ActivityKernel5);
    else if (version() < 130000)
        ADD_KERNEL(CUpti_ActivityKernel9);
    else
        ADD_KERNEL(CUpti_ActivityKernel10);
}

void stand_in_transfer(struct stand_in_work work, CUpti_ActivityKind kind, uint64_t bytes)
{
    if (kind == CUPTI_ACTIVITY_KIND_MEMSET)
        ADD_WORK(CUpti_ActivityMemset4, .kind = kind, .bytes = bytes, .value = 0x01010101);
    else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        ADD_COPY(CUpti_ActivityMemcpyPtoP4, PTOP, DEVICE);
    else if (version() < 19)
        ADD_COPY(CUpti_ActivityMemcpy3, HTOD, PAGEABLE);
    else
        ADD_COPY(CUpti_ActivityMemcpy6, HTOD, PAGEABLE);
}

void stand_in_overhead(struct stand_in_work work, CUpti_ActivityOverheadKind reason)
{
    ADD(CUpti_ActivityOverhead3, .kind = CUPTI_ACTIVITY_KIND_OVERHEAD, .overheadKind = reason,
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD, .objectId.pt.threadId = (uint32_t)getpid(),
        .start = work.start, .end = work.end);
}

void stand_in_drop(size_t count)
{
    dropped += count;
}

CUptiResult cuptiGetVersion(uint32_t *out)
{
    *out = (uint32_t)version();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
                                                          : NULL;
    return CUPTI_SUCCESS;
}

#define RUNTIME(name) [CUPTI_RUNTIME_TRACE_CBID_##name] = #name

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t function, const char **name)
{
    static const char *const names[CUPTI_RUNTIME_TRACE_CBID_SIZE] = {
        RUNTIME(cudaGetDevice_v3020),        RUNTIME(cudaMemcpy_ptds_v7000),
        RUNTIME(cudaMemcpyPeerAsync_v4000),  RUNTIME(cudaMemsetAsync_v3020),
        RUNTIME(cudaGraphLaunch_v10000),     RUNTIME(cudaLaunchKernel_v7000),
        RUNTIME(cudaDeviceSynchronize_v3020)};
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        *name = function == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ? "cuLaunchKernel" : NULL;
    else
        *name = function < CUPTI_RUNTIME_TRACE_CBID_SIZE ? names[function] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetTimestamp(uint64_t *now)
{
    *now = stand_in_now();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (is_subscribed)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    is_subscribed = true;
    *handle = (CUpti_SubscriberHandle)&lock;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    is_subscribed = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetThreadIdType(CUpti_ActivityThreadIdType *type)
{
    *type = thread_ids;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    thread_ids = type;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_completion)
{
    request = on_request;
    complete = on_completion;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME && getenv("STAND_IN_REFUSES"))
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    pthread_mutex_lock(&lock);
    if (flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || !getenv("STAND_IN_BUSY"))
        deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t size, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + ((size_t *)(void *)*record)[-1] : records;
    if (next >= records + size)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)(next + sizeof(size_t));
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    *count = dropped;
    dropped -= *count;
    return CUPTI_SUCCESS;
}
