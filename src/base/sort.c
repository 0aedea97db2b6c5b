#include "base/sort.h"

#include <string.h>

#include "base/vector.h"

#define INSERTION_LIMIT 24
#define MAX_DIGIT_BITS 11

struct sorter {
    const int64_t *keys;
    const struct pi_tie_breaker *ties;
};

static bool precedes(const struct sorter *sorter, uint32_t a, uint32_t b)
{
    if (sorter->keys[a] != sorter->keys[b] || !sorter->ties)
        return sorter->keys[a] < sorter->keys[b];
    return sorter->ties->compare(sorter->ties->context, a, b) < 0;
}

static void insertion_sort(const struct sorter *sorter, uint32_t *rows, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t row = rows[i];
        size_t at = i;
        for (; at > 0 && precedes(sorter, row, rows[at - 1]); at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

/* For long runs of one key, which only the tie breaker can order. */
static void merge_sort(const struct sorter *sorter, uint32_t *rows, uint32_t *spare, size_t count)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t begin = 0; begin < count; begin += 2 * width) {
            size_t middle = pi_min_size(begin + width, count);
            size_t end = pi_min_size(middle + width, count);
            for (size_t left = begin, right = middle, to = begin; to < end; to++) {
                bool take_right =
                    left == middle || (right < end && precedes(sorter, rows[right], rows[left]));
                spare[to] = rows[take_right ? right++ : left++];
            }
        }
        memcpy(rows, spare, count * sizeof *rows);
    }
}

/* Most significant digit first, with the digit fitted to the keys' range. Each level takes at
 * least four bits off that range, which bounds the recursion. */
// NOLINTNEXTLINE(misc-no-recursion)
static void radix_sort(const struct sorter *sorter, uint32_t *rows, uint32_t *spare, size_t count)
{
    if (count <= INSERTION_LIMIT) {
        insertion_sort(sorter, rows, count);
        return;
    }
    const int64_t *keys = sorter->keys;
    int64_t low = keys[rows[0]];
    int64_t high = low;
    for (size_t i = 1; i < count; i++) {
        low = pi_min(low, keys[rows[i]]);
        high = pi_max(high, keys[rows[i]]);
    }
    if (low == high) {
        if (sorter->ties)
            merge_sort(sorter, rows, spare, count);
        return;
    }
    uint64_t range = (uint64_t)high - (uint64_t)low;
    int digit_bits = (int)pi_min(64 - __builtin_clzll(count), MAX_DIGIT_BITS);
    int shift = (int)pi_max(64 - __builtin_clzll(range) - digit_bits, 0);
    size_t bucket_count = (size_t)(range >> shift) + 1;
    uint32_t next[(1 << MAX_DIGIT_BITS) + 1];
    memset(next, 0, (bucket_count + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[(((uint64_t)keys[rows[i]] - (uint64_t)low) >> shift) + 1]++;
    uint32_t largest = 0;
    for (size_t bucket = 1; bucket <= bucket_count; bucket++) {
        largest = next[bucket] > largest ? next[bucket] : largest;
        next[bucket] += next[bucket - 1];
    }
    for (size_t i = 0; i < count; i++)
        spare[next[((uint64_t)keys[rows[i]] - (uint64_t)low) >> shift]++] = rows[i];
    memcpy(rows, spare, count * sizeof *rows);
    if (largest <= INSERTION_LIMIT) {
        insertion_sort(sorter, rows, count);
        return;
    }
    for (size_t bucket = 0, begin = 0; bucket < bucket_count; begin = next[bucket++])
        radix_sort(sorter, rows + begin, spare, next[bucket] - begin);
}

bool pi_sort_rows(uint32_t *rows, size_t count, const int64_t *keys,
                  const struct pi_tie_breaker *ties)
{
    const struct sorter sorter = {keys, ties};
    size_t sorted = 1;
    while (sorted < count && !precedes(&sorter, rows[sorted], rows[sorted - 1]))
        sorted++;
    if (sorted >= count)
        return true;
    uint32_t *spare = PI_NEW_ARRAY(uint32_t, count);
    if (!spare)
        return false;
    radix_sort(&sorter, rows, spare, count);
    free(spare);
    return true;
}

uint32_t *pi_sorted_rows(const int64_t *keys, size_t count, const struct pi_tie_breaker *ties)
{
    uint32_t *rows = PI_NEW_ARRAY(uint32_t, count);
    for (uint32_t row = 0; rows && row < count; row++)
        rows[row] = row;
    if (rows && pi_sort_rows(rows, count, keys, ties))
        return rows;
    free(rows);
    return NULL;
}

static void swap(int64_t *values, size_t a, size_t b)
{
    int64_t value = values[a];
    values[a] = values[b];
    values[b] = value;
}

int64_t pi_select(int64_t *values, size_t count, size_t rank)
{
    uint64_t random = count;
    for (size_t begin = 0, end = count;;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        int64_t pivot = values[begin + (random >> 32) % (end - begin)];
        size_t less = begin;
        size_t greater = end;
        for (size_t at = begin; at < greater;) {
            if (values[at] < pivot)
                swap(values, at++, less++);
            else if (values[at] > pivot)
                swap(values, at, --greater);
            else
                at++;
        }
        if (rank < less)
            end = less;
        else if (rank >= greater)
            begin = greater;
        else
            return pivot;
    }
}

int64_t pi_median(int64_t *values, size_t count)
{
    if (count == 0)
        return 0;
    int64_t upper = pi_select(values, count, count / 2);
    int64_t lower = count % 2 ? upper : pi_select(values, count / 2, count / 2 - 1);
    return lower + (upper - lower) / 2;
}

size_t pi_count_up_to(const int64_t *values, size_t count, int64_t limit)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (values[middle] <= limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
