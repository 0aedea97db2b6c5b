#include "base/huge_pages.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/vector.h"

#ifdef M_ARENA_MAX

/* Addresses only. What does not fit gets a mapping of its own, or small pages. */
#define HEAP_SIZE (128 * PI_MIB)
#define HUGE_PAGE (2 * PI_MIB)
/* From this size on, a spare huge page is little beside the array. */
#define VAST_ARRAY (16 * PI_MIB)
#define MOST_MALLOC_OVERHEAD 64

static bool advise(char *start, char *end)
{
    start -= (uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    return madvise(start, (size_t)(end - start), MADV_HUGEPAGE) == 0;
}

/* The whole of its mapping, since realloc() cannot move one that advice has split. */
static void *advised(void *array)
{
    if (array)
        advise(array, (char *)array + malloc_usable_size(array));
    return array;
}

static void *grow_array(void *array, size_t size)
{
    if (size < VAST_ARRAY || size > SIZE_MAX / 2)
        return advised(array ? realloc(array, size) : calloc(1, size));
    /* The kernel aligns a mapping of whole huge pages, and moves it without splitting them. */
    size = (size + MOST_MALLOC_OVERHEAD + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE -
           MOST_MALLOC_OVERHEAD;
    if (!array)
        return advised(calloc(1, size));
    if ((uintptr_t)array > (uintptr_t)sbrk(0))
        return advised(realloc(array, size));
    /* Out of the heap, realloc() would copy before there is any advice. */
    void *moved = advised(malloc(size));
    if (moved) {
        memcpy(moved, array, pi_min_size(malloc_usable_size(array), size));
        free(array);
    }
    return moved;
}

void pi_prefer_huge_pages(void)
{
    struct rlimit addresses;
    if (pi_grow_large_array || getrlimit(RLIMIT_AS, &addresses) != 0 ||
        addresses.rlim_cur != RLIM_INFINITY || !advise(sbrk(0), sbrk(0)))
        return;
    pi_grow_large_array = grow_array;
    /* All threads share one heap, which grows once and is never given back. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, PI_LARGE_ARRAY);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_SIZE);
    mallopt(M_TOP_PAD, HEAP_SIZE);
    char *start = sbrk(0);
    void *volatile growth = malloc(PI_LARGE_ARRAY / 2);
    advise(start, sbrk(0));
    free(growth);
    mallopt(M_TOP_PAD, 0);
}

#else

void pi_prefer_huge_pages(void)
{
}

#endif
