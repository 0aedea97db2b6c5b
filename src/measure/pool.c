#include "measure/pool.h"

#include <errno.h>
#include <sys/mman.h>

#include "measure/settings.h"
#include "measure/tally.h"

#define SMALLEST_BLOCK (16 * PI_KIB)
#define LARGEST_BLOCK (256 * PI_KIB)

static size_t limited_bytes;

static bool claim(size_t size)
{
    if (PI_LOAD(limited_bytes) + size > pi_options.max_memory)
        return false;
    PI_ADD(limited_bytes, size);
    return true;
}

static bool add_block(struct pi_pool *pool, size_t needed)
{
    size_t size = pi_min_size(pool->taken, LARGEST_BLOCK);
    if (size < needed)
        size = (needed + SMALLEST_BLOCK - 1) / SMALLEST_BLOCK * SMALLEST_BLOCK;
    if (pool->is_limited && !claim(size))
        return false;
    int saved_errno = errno;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    if (block == MAP_FAILED) {
        PI_ADD(limited_bytes, pool->is_limited ? -size : 0);
        return false;
    }
    pool->free = block;
    pool->left = size;
    pool->taken += size;
    return true;
}

void *pi_pool_allocate(struct pi_pool *pool, size_t size)
{
    size = (size + 7) / 8 * 8;
    if (size > pool->left && !add_block(pool, size))
        return NULL;
    void *memory = pool->free;
    pool->free += size;
    pool->left -= size;
    return memory;
}

void pi_pools_after_fork(void)
{
    limited_bytes = 0;
}
