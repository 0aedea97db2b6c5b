/*
 * Interned strings: one number for each distinct text. Number 0 is "", which stands for "none".
 * Numbers depend on thread timing, so order anything visible by text and never by number.
 */
#ifndef PI_BASE_INTERN_H
#define PI_BASE_INTERN_H

#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/vector.h"

struct pi_string {
    const char *text; /* NUL-terminated; never moves. */
    uint32_t length;
    uint32_t id;
};

struct pi_strings {
    pthread_mutex_t lock;
    struct pi_arena arena;
    PI_VECTOR(struct pi_string) entries;
    uint64_t *slots; /* The hash's upper half, then the number plus one; 0 is free. */
    size_t slot_count;
    _Atomic size_t bytes; /* Memory in use, roughly. */
};

bool pi_strings_init(struct pi_strings *strings);
void pi_strings_deinit(struct pi_strings *strings);

/* Any thread may call this. The id is PI_NONE when memory runs out. */
struct pi_string pi_strings_add(struct pi_strings *strings, const char *text, size_t length);

/* Not while another thread adds. */
static inline const char *pi_strings_text(const struct pi_strings *strings, uint32_t id)
{
    return strings->entries.items[id].text;
}

/* One thread's view of recent strings, which spares it the lock. Starts zeroed. */
struct pi_string_cache {
    struct pi_string recent[4096][2];
};

/* The id of a text that this cache has seen, or PI_NONE. */
static inline uint32_t pi_string_cache_find(const struct pi_string_cache *cache, const char *text,
                                            size_t length)
{
    const struct pi_string *pair = cache->recent[pi_hash_bytes(text, length) % 4096];
    for (int i = 0; i < 2; i++)
        if (pair[i].length == length && pair[i].text && memcmp(pair[i].text, text, length) == 0)
            return pair[i].id;
    return PI_NONE;
}

/* As pi_strings_add(), through the cache. */
uint32_t pi_string_cache_add(struct pi_string_cache *cache, struct pi_strings *strings,
                             const char *text, size_t length);

#endif
