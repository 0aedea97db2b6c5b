/* A fast hash for tables in memory. Nothing stored or printed may depend on it. */
#ifndef PI_BASE_HASH_H
#define PI_BASE_HASH_H

#include <string.h>

#include "base/common.h"

static inline uint64_t pi_hash_pair(uint64_t a, uint64_t b)
{
    __extension__ typedef unsigned __int128 wide;
    wide product = (wide)(a ^ UINT64_C(0x9e3779b97f4a7c15)) * (b ^ UINT64_C(0xd6e8feb86659fd93));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t pi_load64(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t pi_hash_bytes(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = size;
    if (size < 8) {
        for (size_t i = 0; i < size; i++)
            hash = hash << 8 | bytes[i];
        return pi_hash_pair(hash, size);
    }
    const unsigned char *end = bytes + size;
    /* The products do not wait for each other: kernel names run to kilobytes. */
    for (; end - bytes > 16; bytes += 16)
        hash = (hash << 7 | hash >> 57) + pi_hash_pair(pi_load64(bytes), pi_load64(bytes + 8));
    const unsigned char *tail = size < 16 ? bytes : end - 16;
    return pi_hash_pair(hash + pi_load64(tail), pi_load64(end - 8));
}

#endif
