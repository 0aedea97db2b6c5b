/* The C library's allocator, or whichever replaces it. C++ and Fortran allocate through it too. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "measure/connectors/connector.h"

#define ALLOCATED "bytes_allocated"

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void (*free)(void *);
} next;

/* dlsym() may allocate before we know whom to ask. That is before any second thread. */
static alignas(max_align_t) char early[4096];
static size_t early_used;
/* Before it, the toolkit's library may not be ready. */
static bool is_ready;

static PI_PER_THREAD uint64_t total_calls, total_bytes;

/* This thread's allocations so far, for the components that look this function up. */
PI_EXPORT void pi_malloc_totals(uint64_t *calls, uint64_t *bytes)
{
    *calls = total_calls;
    *bytes = total_bytes;
}

static bool is_bound(void)
{
    static volatile bool is_binding; /* The compiler takes dlsym() never to call back. */
    if (PI_UNLIKELY(!next.free) && !is_binding) {
        is_binding = true;
#define BIND(name) next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name)
        BIND(malloc);
        BIND(calloc);
        BIND(realloc);
        BIND(aligned_alloc);
        BIND(memalign);
        BIND(posix_memalign);
        BIND(free);
    }
    return next.free != NULL;
}

/* Zeroed, and never given back. */
static void *allocate_early(size_t size)
{
    if (size >= sizeof early - early_used)
        return NULL;
    void *memory = early + early_used;
    early_used += (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    return memory;
}

static bool is_early(const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)early < sizeof early;
}

__attribute__((constructor)) static void get_ready(void)
{
    pi_counter_describe(ALLOCATED, "B", "Memory asked of malloc() and its kin");
    /* This only starts the toolkit. Whoever calls malloc() may hold a lock that starting needs. */
    pi_components_pop();
    is_ready = true;
}

/* The allocator may call its own functions, which are then not the program's calls. */
static bool begin(const char *name)
{
    if (!is_ready)
        return false;
    int error_number = errno;
    pi_region_begin_static(name);
    errno = error_number;
    return pi_measure_enter();
}

static void end(bool has_begun, const char *name, size_t allocated)
{
    if (!has_begun)
        return;
    int error_number = errno;
    pi_measure_leave();
    if (allocated) {
        total_calls++;
        total_bytes += allocated;
        pi_counter_add(ALLOCATED, (double)allocated);
    }
    pi_region_end(name);
    errno = error_number;
}

#define ALLOCATE(function, size, ...)                                                              \
    bool has_begun = begin(__func__);                                                              \
    void *memory = next.function(__VA_ARGS__);                                                     \
    end(has_begun, __func__, memory ? (size) : 0);                                                 \
    return memory

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
PI_EXPORT void *malloc(size_t size)
{
    if (!is_bound())
        return allocate_early(size);
    ALLOCATE(malloc, size, size);
}

PI_EXPORT void *calloc(size_t count, size_t size)
{
    if (!is_bound())
        return allocate_early(count * size);
    ALLOCATE(calloc, count * size, count, size);
}

PI_EXPORT void *realloc(void *old, size_t size)
{
    if (is_early(old)) {
        void *moved = malloc(size);
        size_t most = (size_t)(early + sizeof early - (char *)old);
        return moved ? memmove(moved, old, pi_min_size(size, most)) : NULL;
    }
    if (!is_bound())
        return allocate_early(size);
    ALLOCATE(realloc, size, old, size);
}

PI_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    if (!is_bound())
        return NULL;
    ALLOCATE(aligned_alloc, size, alignment, size);
}

PI_EXPORT void *memalign(size_t alignment, size_t size)
{
    if (!is_bound())
        return NULL;
    ALLOCATE(memalign, size, alignment, size);
}

PI_EXPORT int posix_memalign(void **out, size_t alignment, size_t size)
{
    if (!is_bound())
        return ENOMEM;
    bool has_begun = begin(__func__);
    int status = next.posix_memalign(out, alignment, size);
    end(has_begun, __func__, status == 0 ? size : 0);
    return status;
}

PI_EXPORT void free(void *memory)
{
    if (!memory || is_early(memory) || !is_bound())
        return;
    bool has_begun = begin(__func__);
    next.free(memory);
    end(has_begun, __func__, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
