#include "base/vector.h"

#include <string.h>

bool pi_vector_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    size_t wanted = *capacity < 8 ? 16 : *capacity * 2;
    if (wanted < total)
        wanted = total;
    if (wanted > SIZE_MAX / item_size)
        return false;
    void *array;
    memcpy(&array, items, sizeof array);
    array = realloc(array, wanted * item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = wanted;
    return true;
}
