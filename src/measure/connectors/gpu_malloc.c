/* The allocators of CUDA's and HIP's runtimes. All their arguments are integers or pointers. */
#include "measure/connectors/connector.h"

#define ON_DEVICE "gpu_bytes_allocated"
#define PINNED "pinned_bytes_allocated"
/* As cudaErrorInitializationError and hipErrorNotInitialized. */
#define NO_RUNTIME 3

typedef uintptr_t word;

enum size_rule {
    NO_SIZE,
    SECOND_ARGUMENT,
    PITCH_TIMES_HEIGHT
};

struct allocator {
    const char *symbol, *name;
    enum size_rule rule;
    const char *counter;
    _Atomic(void *) next;
};

__attribute__((constructor)) static void describe_counters(void)
{
    pi_counter_describe(ON_DEVICE, "B", "Device and managed memory asked of CUDA or HIP");
    pi_counter_describe(PINNED, "B", "Pinned host memory asked of CUDA or HIP");
}

static int call(struct allocator *allocator, const void *caller, word a, word b, word c, word d)
{
    int (*next)(word, word, word, word) = (int (*)(word, word, word, word))pi_hidden_function(
        &allocator->next, allocator->symbol, caller);
    if (!next)
        return NO_RUNTIME;
    pi_region_begin_static(allocator->name);
    /* The driver's own calls of malloc() are not the program's. */
    bool has_entered = pi_measure_enter();
    int status = next(a, b, c, d);
    if (has_entered)
        pi_measure_leave();
    if (status == 0 && allocator->rule == SECOND_ARGUMENT)
        pi_counter_add(allocator->counter, (double)b);
    else if (status == 0 && allocator->rule == PITCH_TIMES_HEIGHT)
        pi_counter_add(allocator->counter, (double)(*(size_t *)b * d)); // NOLINT(*-int-to-ptr)
    pi_region_end(allocator->name);
    return status;
}

/* Four arguments always travel in registers, so passing on those that were not given is safe. */
#define WRAP_AS(symbol, name, rule, counter)                                                       \
    PI_EXPORT int symbol(word a, word b, word c, word d)                                           \
    {                                                                                              \
        static struct allocator allocator = {#symbol, name, rule, counter, NULL};                  \
        return call(&allocator, __builtin_return_address(0), a, b, c, d);                          \
    }
#define WRAP(symbol, rule, counter) WRAP_AS(symbol, #symbol, rule, counter)

WRAP(cudaMalloc, SECOND_ARGUMENT, ON_DEVICE)
WRAP(cudaMallocManaged, SECOND_ARGUMENT, ON_DEVICE)
WRAP(cudaMallocAsync, SECOND_ARGUMENT, ON_DEVICE)
WRAP_AS(cudaMallocAsync_ptsz, "cudaMallocAsync", SECOND_ARGUMENT, ON_DEVICE)
WRAP(cudaMallocFromPoolAsync, SECOND_ARGUMENT, ON_DEVICE)
WRAP_AS(cudaMallocFromPoolAsync_ptsz, "cudaMallocFromPoolAsync", SECOND_ARGUMENT, ON_DEVICE)
WRAP(cudaMallocPitch, PITCH_TIMES_HEIGHT, ON_DEVICE)
WRAP(cudaMallocHost, SECOND_ARGUMENT, PINNED)
WRAP(cudaHostAlloc, SECOND_ARGUMENT, PINNED)
WRAP(cudaFree, NO_SIZE, NULL)
WRAP(cudaFreeAsync, NO_SIZE, NULL)
WRAP_AS(cudaFreeAsync_ptsz, "cudaFreeAsync", NO_SIZE, NULL)
WRAP(cudaFreeHost, NO_SIZE, NULL)

WRAP(hipMalloc, SECOND_ARGUMENT, ON_DEVICE)
WRAP(hipMallocManaged, SECOND_ARGUMENT, ON_DEVICE)
WRAP(hipMallocAsync, SECOND_ARGUMENT, ON_DEVICE)
WRAP(hipMallocPitch, PITCH_TIMES_HEIGHT, ON_DEVICE)
WRAP(hipHostMalloc, SECOND_ARGUMENT, PINNED)
WRAP(hipFree, NO_SIZE, NULL)
WRAP(hipFreeAsync, NO_SIZE, NULL)
WRAP(hipHostFree, NO_SIZE, NULL)
