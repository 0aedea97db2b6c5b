/* A job for the stand-ins, with the real NVTX. Its argument says what it does: see main(). */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "stand_in.h"

#define STEPS 6
#define WORLD 0xABCDEF0123456789
#define PART 0x1234

/* A call of the runtime, and 100 µs of work after it, which has ended on return. */
#define CALL(name) call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_##name)

static struct stand_in_work call(CUpti_ActivityKind kind, CUpti_CallbackId function)
{
    uint32_t correlation = stand_in_call(kind, function, stand_in_now());
    uint64_t start = stand_in_now();
    usleep(100);
    return (struct stand_in_work){start, start + 100000, correlation};
}

static void step(void)
{
    nvtxRangePushA("step");
    CALL(cudaGetDevice_v3020);
    stand_in_transfer(CALL(cudaMemcpy_ptds_v7000), CUPTI_ACTIVITY_KIND_MEMCPY, 4096);
    stand_in_transfer(CALL(cudaMemcpyPeerAsync_v4000), CUPTI_ACTIVITY_KIND_MEMCPY2, 2048);
    stand_in_transfer(CALL(cudaMemsetAsync_v3020), CUPTI_ACTIVITY_KIND_MEMSET, 1024);
    stand_in_kernel(CALL(cudaLaunchKernel_v7000), "_Z5scalePfi", 0);
    stand_in_kernel(call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel),
                    "jitted", 0);
    stand_in_kernel(CALL(cudaGraphLaunch_v10000), "node", 5);
    CALL(cudaDeviceSynchronize_v3020);
    nvtxRangePop();
}

static nvtxEventAttributes_t named(nvtxDomainHandle_t domain, const char *name)
{
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, name)};
}

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void mark_ranges(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t inner = named(domain, "outlives the \"wide\" one");
    nvtxRangePop();
    nvtxRangePushW(L"wide \u00e9\u4e16");
    nvtxDomainRangePushEx(domain, &inner);
    nvtxRangePop();
    usleep(100);
    nvtxDomainRangePop(domain);
    nvtxRangeEnd(nvtxRangeStartA("started"));
    nvtxRangeId_t id = nvtxRangeStartA("ended elsewhere");
    pthread_t other;
    pthread_create(&other, NULL, end_range, &id);
    pthread_join(other, NULL);
    for (int i = 0; i < 70; i++)
        nvtxRangePushA("deep");
    for (int i = 0; i < 70; i++)
        nvtxRangePop();
}

/* As NCCL marks its calls. Its payloads are these words, the last of which may hold two ints. */
#define NCCL(name, ...)                                                                            \
    nccl_call(name, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void nccl_call(const char *name, const uint64_t *words, size_t size)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
    nvtxEventAttributes_t attributes = named(domain, name);
    nvtxPayloadData_t payload = {NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, size, words};
    bool describes_at_end = strncmp(name, "ncclComm", 8) == 0;
    if (!describes_at_end && strncmp(name, "ncclGroup", 9) != 0) {
        attributes.payloadType = NVTX_PAYLOAD_TYPE_EXT;
        attributes.reserved0 = 1;
        attributes.payload.ullValue = (uintptr_t)&payload;
    }
    nvtxDomainRangePushEx(domain, &attributes);
    if (strcmp(name, "ncclAllReduce") == 0)
        stand_in_kernel(CALL(cudaLaunchKernel_v7000), "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 0);
    if (describes_at_end)
        nvtxRangePopPayload(domain, &payload, 1);
    else
        nvtxDomainRangePop(domain);
}

static void communicate(void)
{
    NCCL("ncclCommInitRankConfig", WORLD, 4 | UINT64_C(3) << 32, 0);
    NCCL("ncclAllReduce", WORLD, 1000, 0);
    NCCL("ncclAllGather", WORLD, 500);
    NCCL("ncclRecv", WORLD, 64, 2);
    NCCL("ncclGroupStart", 0);
    NCCL("ncclBroadcast", WORLD, 10, 0);
    NCCL("ncclBroadcast", WORLD, 20, 0);
    NCCL("ncclGroupEnd", 0);
    /* It tells the number of ranks of its parent. */
    NCCL("ncclCommSplit", PART, WORLD, 4 | UINT64_C(3) << 32, 0, 0);
    NCCL("ncclAllGather", PART, 500);
    /* Before payloads named their communicator. */
    NCCL("ncclSend", 32, 1);
    NCCL("ncclReduceScatter", 16, 0);
}

static void train(uint64_t rank)
{
    NCCL("ncclCommInitRank", WORLD, 2 | rank << 32, 0);
    for (int i = 0; i < STEPS; i++) {
        nvtxRangePushA("step");
        stand_in_kernel(CALL(cudaLaunchKernel_v7000), "backward", 0);
        NCCL("ncclAllReduce", WORLD, 1 << 20, 0);
        nvtxRangePop();
    }
}

/* Fast at first, so that the buffers have to shrink again. */
static void run_until_killed(void)
{
    for (int i = 0; i < 100; i++)
        step();
    for (;; step())
        usleep(10000);
}

static CUptiResult subscribe(void)
{
    return cuptiSubscribe(&(CUpti_SubscriberHandle){0}, NULL, NULL);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    if (strcmp(what, "holds") == 0)
        subscribe();
    if (cuInit(0) != CUDA_SUCCESS)
        return 1;
    stand_in_overhead(CALL(cudaGetDevice_v3020), CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING);
    stand_in_overhead(CALL(cudaGetDevice_v3020), CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH);
    if (strcmp(what, "trains") == 0)
        train(strtoull(argv[2], NULL, 10));
    else
        for (int i = 0; i < STEPS; i++)
            step();
    if (strcmp(what, "lasts") == 0)
        run_until_killed();
    if (strcmp(what, "ranges") == 0)
        mark_ranges();
    if (strcmp(what, "nccl") == 0)
        communicate();
    if (strcmp(what, "drops") == 0)
        stand_in_drop(17);
    if (strcmp(what, "profiles") == 0) {
        while (stand_in_is_tracing())
            step();
        while (subscribe() != CUPTI_SUCCESS)
            usleep(1000);
    }
    puts("done");
}
