/* Many allocations with one lifetime. A zeroed arena is ready for use. */
#ifndef PI_BASE_ARENA_H
#define PI_BASE_ARENA_H

#include <stdarg.h>

#include "base/common.h"

struct pi_arena {
    struct pi_arena_block *newest;
    size_t used; /* Bytes of the newest block. */
};

void pi_arena_deinit(struct pi_arena *arena);

/* Each returns NULL when memory runs out. Memory is zeroed and aligned to 8 bytes. */
void *pi_arena_allocate(struct pi_arena *arena, size_t size);
char *pi_arena_copy(struct pi_arena *arena, const char *text, size_t length);
char *pi_arena_format(struct pi_arena *arena, const char *format, ...) PI_PRINTF(2, 3);
char *pi_arena_vformat(struct pi_arena *arena, const char *format, va_list arguments)
    PI_PRINTF(2, 0);

#endif
