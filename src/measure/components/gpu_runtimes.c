#include "measure/components/gpu_runtimes.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/library.h"

/* The first rows of a table, without which there is no timer. */
#define NEEDED 8
#define SYMBOL(member, name)                                                                       \
    {                                                                                              \
        name, offsetof(struct pi_runtime, member)                                                  \
    }

static const struct pi_symbol cuda_symbols[] = {
    SYMBOL(create, "cuEventCreate"),
    SYMBOL(record, "cuEventRecord"),
    SYMBOL(query, "cuEventQuery"),
    SYMBOL(synchronize, "cuEventSynchronize"),
    SYMBOL(elapsed, "cuEventElapsedTime"),
    SYMBOL(destroy, "cuEventDestroy_v2"),
    SYMBOL(is_capturing, "cuStreamIsCapturing"),
    SYMBOL(exchange_capture_mode, "cuThreadExchangeStreamCaptureMode"),
    SYMBOL(current_context, "cuCtxGetCurrent"),
    SYMBOL(context_id, "cuCtxGetId"),
};

static const struct pi_symbol hip_symbols[] = {
    SYMBOL(create, "hipEventCreateWithFlags"),
    SYMBOL(record, "hipEventRecord"),
    SYMBOL(query, "hipEventQuery"),
    SYMBOL(synchronize, "hipEventSynchronize"),
    SYMBOL(elapsed, "hipEventElapsedTime"),
    SYMBOL(destroy, "hipEventDestroy"),
    SYMBOL(is_capturing, "hipStreamIsCapturing"),
    SYMBOL(exchange_capture_mode, "hipThreadExchangeStreamCaptureMode"),
    SYMBOL(count_devices, "hipGetDeviceCount"),
    SYMBOL(peek_at_error, "hipPeekAtLastError"),
    SYMBOL(clear_error, "hipGetLastError"),
};

static struct pi_runtime cuda;
static struct pi_runtime hip;

/* The copy that the program already has comes first. It is never closed. */
static void *open_library(const char *const *names)
{
    void *library = NULL;
    for (size_t i = 0; !library && names[i]; i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; !library && names[i]; i++)
        library = dlopen(names[i], RTLD_LAZY);
    return library;
}

static void bind(struct pi_runtime *runtime, void *library, const struct pi_symbol *symbols,
                 size_t count)
{
    if (pi_bind_symbols(library, symbols, NEEDED, runtime) > 0)
        runtime->fault = "the GPU's runtime is older than CUDA 10.1 or ROCm 5";
    pi_bind_symbols(library, symbols + NEEDED, count - NEEDED, runtime);
}

static void open_cuda(void)
{
    void *library = open_library((const char *[]){"libcuda.so.1", NULL});
    if (library)
        bind(&cuda, library, cuda_symbols, PI_COUNT(cuda_symbols));
    else
        cuda.fault = "NVIDIA's driver, libcuda.so.1, was not found";
}

static void open_hip(void)
{
    void *library = open_library((const char *[]){"libamdhip64.so", "libamdhip64.so.7",
                                                  "libamdhip64.so.6", "libamdhip64.so.5", NULL});
    int count = 0;
    if (library)
        bind(&hip, library, hip_symbols, PI_COUNT(hip_symbols));
    if (!library)
        hip.fault = "HIP's runtime, libamdhip64.so, was not found";
    else if (!hip.count_devices || hip.count_devices(&count) != 0 || count == 0)
        hip.fault = "HIP finds no GPU";
}

const struct pi_runtime *pi_get_runtime(enum pi_runtime_kind kind)
{
    static pthread_once_t opened[] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT};
    pthread_once(&opened[kind], kind == PI_RUNTIME_CUDA ? open_cuda : open_hip);
    return kind == PI_RUNTIME_CUDA ? &cuda : &hip;
}
