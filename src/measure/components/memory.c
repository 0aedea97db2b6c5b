/* The process's memory, from the kernel and from the allocator. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "measure/components/components.h"
#include "measure/components/kernel_files.h"

/* Not getrusage(), whose peak may be that of the program which started ours. */
static double read_status(void *key)
{
    return pi_read_kernel_number("/proc/self/status", key) * (double)PI_KIB;
}

static const char *why_no_status(const struct pi_component *component)
{
    return isnan(read_status(component->data)) ? "/proc/self/status does not give it" : NULL;
}

/* glibc's struct mallinfo2, which older headers lack. */
struct heap {
    size_t arena, free_chunks, fast_chunks, mapped_chunks, mapped_bytes, unused, fast_bytes,
        used_bytes, free_bytes, trimmable_bytes;
};

static struct heap (*describe_heap)(void);
static const char *heap_fault;

static double read_heap(void *state)
{
    (void)state;
    struct heap heap = describe_heap();
    return (double)(heap.used_bytes + heap.mapped_bytes);
}

static void probe_heap(void)
{
    *(void **)&describe_heap = dlsym(RTLD_DEFAULT, "mallinfo2");
    if (!describe_heap) {
        heap_fault = "it needs glibc 2.33";
        return;
    }
    void *volatile block = malloc(16 * PI_KIB);
    if (read_heap(NULL) < 16 * PI_KIB)
        heap_fault = "the program's allocator is not glibc's";
    free(block);
}

static const char *why_no_heap(const struct pi_component *component)
{
    (void)component;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe_heap);
    return heap_fault;
}

static const char *open_heap(const struct pi_component *component, void **state)
{
    (void)state;
    return why_no_heap(component);
}

/* The malloc connector's. */
typedef void totals_function(uint64_t *calls, uint64_t *bytes);

static const char *open_totals(const struct pi_component *component, void **state)
{
    (void)component;
    *state = dlsym(RTLD_DEFAULT, "pi_malloc_totals");
    return *state ? NULL : "it needs the malloc connector: `profileinsight time --with malloc`";
}

static const char *why_no_totals(const struct pi_component *component)
{
    void *state;
    return open_totals(component, &state);
}

static double read_total(void *state, size_t which)
{
    uint64_t totals[2];
    totals_function *get;
    *(void **)&get = state;
    get(&totals[0], &totals[1]);
    return (double)totals[which];
}

static double read_allocations(void *state)
{
    return read_total(state, 0);
}

static double read_allocated(void *state)
{
    return read_total(state, 1);
}

#define STATUS(key) .read = read_status, .why_unavailable = why_no_status, .data = (key)
#define TOTAL(reader) .read = (reader), .why_unavailable = why_no_totals, .open = open_totals

const struct pi_component pi_memory_components[] = {
    PI_COMPONENT("memory", NULL, "B", LEVEL, "Resident memory at the end of a call",
                 STATUS("VmRSS:")),
    PI_COMPONENT("memory_growth", "page_rss", "B", AMOUNT, "Change in resident memory",
                 STATUS("VmRSS:")),
    PI_COMPONENT("peak_memory", "current_peak_rss", "B", PEAK,
                 "Most resident memory since the program began", STATUS("VmHWM:")),
    PI_COMPONENT("peak_memory_growth", "peak_rss", "B", AMOUNT, "Rise of that peak",
                 STATUS("VmHWM:")),
    PI_COMPONENT("virtual_memory_growth", "virtual_memory", "B", AMOUNT, "Change in address space",
                 STATUS("VmSize:")),
    PI_COMPONENT("heap_growth", NULL, "B", AMOUNT, "Bytes allocated and not freed, of the process",
                 .read = read_heap, .why_unavailable = why_no_heap, .open = open_heap),
    PI_COMPONENT("allocations", NULL, NULL, AMOUNT, "Calls of malloc and its kin, of the thread",
                 TOTAL(read_allocations)),
    PI_COMPONENT("allocated", "malloc_gotcha", "B", AMOUNT, "Bytes that those asked for",
                 TOTAL(read_allocated)),
    {0},
};
