#include "base/keys.h"

#include <stdlib.h>

#include "base/hash.h"

void pi_keys_deinit(struct pi_keys *keys)
{
    free(keys->keys);
    free(keys->slots);
    *keys = (struct pi_keys){.key_size = keys->key_size};
}

static uint32_t *slot_of(const struct pi_keys *keys, const void *key)
{
    size_t mask = keys->slot_count - 1;
    for (size_t at = pi_hash_bytes(key, keys->key_size) & mask;; at = (at + 1) & mask) {
        uint32_t held = keys->slots[at];
        if (!held || memcmp(pi_keys_at(keys, held - 1), key, keys->key_size) == 0)
            return &keys->slots[at];
    }
}

static bool grow(struct pi_keys *keys)
{
    size_t slot_count = keys->slot_count ? keys->slot_count * 2 : 64;
    char *stored = realloc(keys->keys, slot_count / 2 * keys->key_size);
    if (!stored)
        return false;
    keys->keys = stored;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(keys->slots);
    keys->slots = slots;
    keys->slot_count = slot_count;
    for (uint32_t number = 0; number < keys->count; number++)
        *slot_of(keys, pi_keys_at(keys, number)) = number + 1;
    return true;
}

uint32_t pi_keys_add(struct pi_keys *keys, const void *key)
{
    if (keys->count >= keys->slot_count / 2 && !grow(keys))
        return PI_NONE;
    uint32_t *slot = slot_of(keys, key);
    if (!*slot) {
        memcpy(keys->keys + keys->count * keys->key_size, key, keys->key_size);
        *slot = (uint32_t)++keys->count;
    }
    return *slot - 1;
}

uint32_t pi_keys_find(const struct pi_keys *keys, const void *key)
{
    return keys->count ? *slot_of(keys, key) - 1 : PI_NONE;
}
