#include "base/intern.h"

/* An entry, its share of the slots, and the analysis's tables by name. */
#define BYTES_PER_ENTRY 96

bool pi_strings_init(struct pi_strings *strings)
{
    *strings = (struct pi_strings){0};
    pthread_mutex_init(&strings->lock, NULL);
    return pi_strings_add(strings, "", 0).id == 0;
}

void pi_strings_deinit(struct pi_strings *strings)
{
    pthread_mutex_destroy(&strings->lock);
    pi_arena_deinit(&strings->arena);
    free(strings->entries.items);
    free(strings->slots);
}

static bool grow(struct pi_strings *strings)
{
    size_t slot_count = strings->slot_count ? strings->slot_count * 2 : 1024;
    uint64_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < strings->slot_count; i++) {
        uint64_t held = strings->slots[i];
        if (!held)
            continue;
        size_t at = (held >> 32) & (slot_count - 1);
        while (slots[at])
            at = (at + 1) & (slot_count - 1);
        slots[at] = held;
    }
    free(strings->slots);
    strings->slots = slots;
    strings->slot_count = slot_count;
    return true;
}

static struct pi_string add_locked(struct pi_strings *strings, const char *text, size_t length,
                                   uint64_t tag)
{
    const struct pi_string failed = {.id = PI_NONE};
    if (strings->entries.count >= strings->slot_count / 2 && !grow(strings))
        return failed;
    size_t mask = strings->slot_count - 1;
    size_t at = tag & mask;
    for (; strings->slots[at]; at = (at + 1) & mask) {
        if (strings->slots[at] >> 32 != tag)
            continue;
        struct pi_string held = strings->entries.items[(uint32_t)strings->slots[at] - 1];
        if (held.length == length && memcmp(held.text, text, length) == 0)
            return held;
    }
    struct pi_string added = {pi_arena_copy(&strings->arena, text, length), (uint32_t)length,
                              (uint32_t)strings->entries.count};
    if (!added.text || !PI_PUSH(&strings->entries, added))
        return failed;
    strings->slots[at] = tag << 32 | (added.id + 1);
    strings->bytes += length + BYTES_PER_ENTRY;
    return added;
}

struct pi_string pi_strings_add(struct pi_strings *strings, const char *text, size_t length)
{
    uint64_t tag = pi_hash_bytes(text, length) >> 32;
    pthread_mutex_lock(&strings->lock);
    struct pi_string string = add_locked(strings, text, length, tag);
    pthread_mutex_unlock(&strings->lock);
    return string;
}

uint32_t pi_string_cache_add(struct pi_string_cache *cache, struct pi_strings *strings,
                             const char *text, size_t length)
{
    uint32_t id = pi_string_cache_find(cache, text, length);
    if (id != PI_NONE)
        return id;
    struct pi_string *pair = cache->recent[pi_hash_bytes(text, length) % PI_COUNT(cache->recent)];
    pair[1] = pair[0];
    pair[0] = pi_strings_add(strings, text, length);
    return pair[0].id;
}
