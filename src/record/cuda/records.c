/* CUPTI's records as the sink's events. */
#include <stdio.h>

#include "base/text.h"
#include "record/cuda/cuda.h"

/* CUDA 13 has under 900 in either API. */
#define MOST_FUNCTIONS 2048

/* They return at once, and frameworks make several for each launch. */
#define TRIVIAL_CALLS                                                                              \
    "^cudaGet|^cuGet|^cudaPeek|DeviceGet|DevicePrimaryCtxGet|DeviceTotalMem|DeviceCanAccess|"      \
    "DriverGet|RuntimeGet|^cuCtxGet|^cuCtxSetCurrent|^cuCtxPush|^cuCtxPop|^cudaSetDevice$|"        \
    "PointerGet|FuncGet|KernelGet|StreamGet|IsCapturing|Occupancy|CallConfiguration|"              \
    "ExchangeStreamCaptureMode|^cudaConfigureCall|^cudaSetupArgument|TensorMapEncode"

static struct api {
    const char *names[MOST_FUNCTIONS]; /* NULL for a trivial or unknown one. */
    bool is_trivial[MOST_FUNCTIONS];
} runtime, driver;

/* "cudaMemcpy_ptds_v7000" is cudaMemcpy to its user. */
static void learn(struct api *api, int domain)
{
    for (uint32_t function = 1; function < MOST_FUNCTIONS; function++) {
        const char *full = NULL;
        if (pi_cuda.cuptiGetCallbackName(domain, function, &full) != PI_CUPTI_SUCCESS || !full)
            continue;
        char name[128];
        snprintf(name, sizeof name, "%s", full + strspn(full, "_"));
        name[strcspn(name, "_")] = '\0';
        api->is_trivial[function] = pi_matches(name, TRIVIAL_CALLS);
        api->names[function] = api->is_trivial[function] ? NULL : pi_sink_keep(name);
    }
}

void pi_learn_cuda_calls(void)
{
    learn(&runtime, PI_CUPTI_CB_DOMAIN_RUNTIME_API);
    learn(&driver, PI_CUPTI_CB_DOMAIN_DRIVER_API);
}

void pi_trace_trivial_calls(bool traces)
{
    for (uint32_t function = 1; function < MOST_FUNCTIONS; function++) {
        if (runtime.is_trivial[function] && pi_cuda.cuptiActivityEnableRuntimeApi)
            pi_cuda.cuptiActivityEnableRuntimeApi(function, traces);
        if (driver.is_trivial[function] && pi_cuda.cuptiActivityEnableDriverApi)
            pi_cuda.cuptiActivityEnableDriverApi(function, traces);
    }
}

/* A record without times had not finished when the capture ended, or CUPTI had no room to time it.
 */
static bool is_timed(uint64_t start, uint64_t end)
{
    bool timed = start > 0 && end >= start;
    if (!timed && pi_sink_is_capturing())
        pi_sink_count_lost(1);
    return timed;
}

static void add_call(const struct pi_cupti_call *call, int64_t offset)
{
    bool is_driver = call->kind == PI_CUPTI_ACTIVITY_KIND_DRIVER;
    const struct api *api = is_driver ? &driver : &runtime;
    const char *name = call->function < MOST_FUNCTIONS ? api->names[call->function] : NULL;
    if (name && is_timed(call->start, call->end))
        pi_sink_add_span(
            &(struct pi_sink_span){.name = name,
                                   .start = (int64_t)call->start + offset,
                                   .end = (int64_t)call->end + offset,
                                   .correlation = call->correlation,
                                   .thread = (int32_t)call->thread,
                                   .kind = is_driver ? PI_SINK_DRIVER_CALL : PI_SINK_RUNTIME_CALL});
}

static void add_kernel(const struct pi_cupti_kernel *kernel, int64_t offset)
{
    if (!is_timed(kernel->start, kernel->end))
        return;
    struct pi_sink_activity activity = {.name = pi_sink_keep(kernel->name),
                                        .start = (int64_t)kernel->start + offset,
                                        .end = (int64_t)kernel->end + offset,
                                        .correlation = kernel->correlation,
                                        .stream = kernel->stream,
                                        .device = (int32_t)kernel->device,
                                        .kind = PI_SINK_KERNEL,
                                        .shared_memory = (uint32_t)kernel->static_shared_memory +
                                                         kernel->dynamic_shared_memory,
                                        .registers = kernel->registers,
                                        .graph = kernel->graph};
    memcpy(activity.grid, kernel->grid, sizeof activity.grid);
    memcpy(activity.block, kernel->block, sizeof activity.block);
    pi_sink_add_activity(&activity);
}

/* In the order of CUPTI's enumerations. An array or a static variable is memory like any other. */
static const char *copy_name(const struct pi_cupti_transfer *copy)
{
    static const char *const directions[] = {"",      " HtoD", " DtoH", " HtoD", " DtoH", " DtoD",
                                             " DtoD", " DtoD", " DtoD", " HtoH", " PtoP"};
    static const char *const kinds[] = {"Unknown", "Pageable", "Pinned", "Device",
                                        "Device",  "Managed",  "Device", "Managed"};
    char name[64];
    snprintf(name, sizeof name, "Memcpy%s (%s -> %s)",
             directions[copy->direction < PI_COUNT(directions) ? copy->direction : 0],
             kinds[copy->from < PI_COUNT(kinds) ? copy->from : 0],
             kinds[copy->to < PI_COUNT(kinds) ? copy->to : 0]);
    return pi_sink_keep(name);
}

static void add_transfer(const struct pi_cupti_transfer *transfer, int64_t offset)
{
    bool is_memset = transfer->kind == PI_CUPTI_ACTIVITY_KIND_MEMSET;
    bool is_peer = transfer->kind == PI_CUPTI_ACTIVITY_KIND_MEMCPY2;
    if (is_timed(transfer->start, transfer->end))
        pi_sink_add_activity(&(struct pi_sink_activity){
            .name = is_memset ? "Memset (Device)" : copy_name(transfer),
            .start = (int64_t)transfer->start + offset,
            .end = (int64_t)transfer->end + offset,
            .correlation = is_peer ? transfer->peer_correlation : transfer->correlation,
            .stream = transfer->stream,
            .device = (int32_t)transfer->device,
            .kind = is_memset ? PI_SINK_MEMSET : PI_SINK_COPY,
            .bytes = (int64_t)transfer->bytes});
}

/* NULL for what does not hold up the job, such as the flushes on our own thread. */
static const char *overhead_name(uint32_t reason)
{
    switch (reason) {
    case PI_CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: return "Driver Compiler";
    case PI_CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION: return "Instrumentation";
    case PI_CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE: return "Resource";
    case PI_CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING: return "Module Loading";
    case PI_CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING: return "Lazy Function Loading";
    case PI_CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST: return "Activity Buffer Request";
    default: return NULL;
    }
}

static void add_overhead(const struct pi_cupti_overhead *overhead, int64_t offset)
{
    const char *name = overhead_name(overhead->reason);
    bool has_thread = overhead->object == PI_CUPTI_ACTIVITY_OBJECT_THREAD;
    if (name && is_timed(overhead->start, overhead->end))
        pi_sink_add_span(
            &(struct pi_sink_span){.name = name,
                                   .start = (int64_t)overhead->start + offset,
                                   .end = (int64_t)overhead->end + offset,
                                   .thread = has_thread ? (int32_t)overhead->thread : 0,
                                   .kind = PI_SINK_OVERHEAD});
}

void pi_add_cupti_record(const void *record, int64_t offset)
{
    switch (*(const uint32_t *)record) {
    case PI_CUPTI_ACTIVITY_KIND_RUNTIME:
    case PI_CUPTI_ACTIVITY_KIND_DRIVER: add_call(record, offset); break;
    case PI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: add_kernel(record, offset); break;
    case PI_CUPTI_ACTIVITY_KIND_MEMCPY:
    case PI_CUPTI_ACTIVITY_KIND_MEMCPY2:
    case PI_CUPTI_ACTIVITY_KIND_MEMSET: add_transfer(record, offset); break;
    case PI_CUPTI_ACTIVITY_KIND_OVERHEAD: add_overhead(record, offset); break;
    default: break;
    }
}
