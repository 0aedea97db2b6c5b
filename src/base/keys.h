/* Numbers the distinct values of a fixed-size key: 0, 1, 2... in order of first sight. */
#ifndef PI_BASE_KEYS_H
#define PI_BASE_KEYS_H

#include "base/common.h"

/* Start from {.key_size = ...}. Keys are compared as bytes, so they must have no padding. */
struct pi_keys {
    size_t key_size;
    size_t count;
    char *keys;
    uint32_t *slots; /* A key's number plus one; 0 is free. */
    size_t slot_count;
};

void pi_keys_deinit(struct pi_keys *keys);

/* The key's number, new if need be; PI_NONE when memory runs out. */
uint32_t pi_keys_add(struct pi_keys *keys, const void *key);

/* The key's number, or PI_NONE. */
uint32_t pi_keys_find(const struct pi_keys *keys, const void *key);

/* Valid until the next addition. */
static inline const void *pi_keys_at(const struct pi_keys *keys, uint32_t number)
{
    return keys->keys + number * keys->key_size;
}

#endif
