#include "base/vector.h"

#include <string.h>

void (*pi_on_large_array)(void *array);

static void *announce(void *array, size_t size)
{
    if (array && size >= PI_LARGE_ARRAY && pi_on_large_array)
        pi_on_large_array(array);
    return array;
}

void *pi_array_create(size_t count, size_t item_size)
{
    return announce(calloc(count, item_size), count * item_size);
}

bool pi_vector_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    size_t wanted = *capacity < 8 ? 16 : *capacity * 2;
    if (wanted < total)
        wanted = total;
    if (wanted > SIZE_MAX / item_size)
        return false;
    void *array;
    memcpy(&array, items, sizeof array);
    array = announce(realloc(array, wanted * item_size), wanted * item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = wanted;
    return true;
}

bool pi_vector_trim(void *items, size_t *capacity, size_t total, size_t item_size)
{
    if (total == 0 || total >= *capacity)
        return true;
    void *array;
    memcpy(&array, items, sizeof array);
    array = realloc(array, total * item_size);
    if (array)
        memcpy(items, &array, sizeof array);
    *capacity = total;
    return true;
}
