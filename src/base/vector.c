#include "base/vector.h"

#include <string.h>

void *(*pi_grow_large_array)(void *array, size_t size);

static bool is_large(size_t count, size_t item_size)
{
    return pi_grow_large_array && count >= PI_LARGE_ARRAY / item_size &&
           count <= SIZE_MAX / item_size;
}

void *pi_array_create(size_t count, size_t item_size)
{
    return is_large(count, item_size) ? pi_grow_large_array(NULL, count * item_size)
                                      : calloc(count, item_size);
}

static bool resize(void *items, size_t size, void *(*reallocate)(void *, size_t))
{
    void *array;
    memcpy(&array, items, sizeof array);
    array = reallocate(array, size);
    if (array)
        memcpy(items, &array, sizeof array);
    return array;
}

bool pi_vector_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    size_t wanted = *capacity < 8 ? 16 : *capacity * 2;
    if (wanted < total)
        wanted = total;
    if (wanted > SIZE_MAX / item_size ||
        !resize(items, wanted * item_size,
                is_large(wanted, item_size) ? pi_grow_large_array : realloc))
        return false;
    *capacity = wanted;
    return true;
}

bool pi_vector_trim(void *items, size_t *capacity, size_t total, size_t item_size)
{
    if (total == 0 || total >= *capacity)
        return true;
    resize(items, total * item_size, realloc);
    *capacity = total;
    return true;
}
