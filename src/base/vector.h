/* Growable arrays. A zeroed vector is empty; free(vector.items) releases it. */
#ifndef PI_BASE_VECTOR_H
#define PI_BASE_VECTOR_H

#include <stdlib.h>

#include "base/common.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression)
#define PI_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define PI_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* Both are false when memory runs out, and leave the vector as it was. */
#define PI_RESERVE(vector, total)                                                                  \
    ((total) <= (vector)->capacity ||                                                              \
     pi_vector_grow(&(vector)->items, &(vector)->capacity, (total), PI_ITEM_SIZE(vector)))
/* Not through PI_RESERVE, or the static analyzer cannot tell that there is room. */
#define PI_PUSH(vector, ...)                                                                       \
    (((vector)->count < (vector)->capacity ||                                                      \
      pi_vector_grow(&(vector)->items, &(vector)->capacity, (vector)->count + 1,                   \
                     PI_ITEM_SIZE(vector))) &&                                                     \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

/* A zeroed array, which is not NULL for a count of zero. */
#define PI_NEW_ARRAY(type, count) ((type *)pi_array_create((count) + 1, sizeof(type)))
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

/* Usually NULL. Else it grows arrays to this size or more as realloc() does, and zeroes new ones.
 */
#define PI_LARGE_ARRAY (4 * PI_MIB)
extern void *(*pi_grow_large_array)(void *array, size_t size);

void *pi_array_create(size_t count, size_t item_size);

/* `items` points at the array's pointer. */
typedef bool pi_vector_resizer(void *items, size_t *capacity, size_t total, size_t item_size);
pi_vector_resizer pi_vector_grow;
/* Down to `total`, unless that is 0. Always true. */
pi_vector_resizer pi_vector_trim;

#endif
