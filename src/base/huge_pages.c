#include "base/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/vector.h"

#ifdef M_ARENA_MAX

/* Addresses only. What does not fit gets a mapping of its own, or small pages. */
#define HEAP_SIZE (128 * PI_MIB)

static bool advise(char *start, char *end)
{
    start -= (uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    return madvise(start, (size_t)(end - start), MADV_HUGEPAGE) == 0;
}

/* The whole of its mapping, since realloc() cannot move one that advice has split. */
static void advise_array(void *array)
{
    advise(array, (char *)array + malloc_usable_size(array));
}

void pi_prefer_huge_pages(void)
{
    struct rlimit addresses;
    if (pi_on_large_array || getrlimit(RLIMIT_AS, &addresses) != 0 ||
        addresses.rlim_cur != RLIM_INFINITY || !advise(sbrk(0), sbrk(0)))
        return;
    pi_on_large_array = advise_array;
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
