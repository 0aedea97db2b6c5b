/* Every set of kernels that this CPU runs must do just the work that it is credited with. */
#include <stdio.h>
#include <string.h>

#include "ceilings/kernels.h"

#define ROUNDS 5
#define GROWN 7.59375F /* 1.5 to that power. It and its small multiples are exact. */
#define PASSES 3       /* Odd, so that XOR leaves one. */
#define GUARD 64       /* Values after the data, which must stay. */
#define COUNT (3 * PI_KERNEL_BLOCK / sizeof(double))

struct outcome {
    _Alignas(PI_KERNEL_ALIGNMENT) double doubles[PI_ARITHMETIC_BYTES / sizeof(double) + GUARD];
    float floats[PI_ARITHMETIC_BYTES / sizeof(float) + GUARD];
    double updated[COUNT + GUARD];
    double added[COUNT + GUARD];
    uint64_t read[2];
};

static void fill(struct outcome *outcome)
{
    for (size_t i = 0; i < PI_COUNT(outcome->doubles); i++)
        outcome->doubles[i] = (double)i + 1;
    for (size_t i = 0; i < PI_COUNT(outcome->floats); i++)
        outcome->floats[i] = (float)i + 1;
    for (size_t i = 0; i < COUNT + GUARD; i++)
        outcome->updated[i] = outcome->added[i] = (double)(i * i * i + 1);
}

static void work_out(struct outcome *outcome)
{
    fill(outcome);
    for (size_t i = 0; i < PI_COUNT(outcome->doubles) - GUARD; i++)
        outcome->doubles[i] *= GROWN;
    for (size_t i = 0; i < PI_COUNT(outcome->floats) - GUARD; i++)
        outcome->floats[i] *= GROWN;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t word;
        memcpy(&word, &outcome->updated[i], sizeof word);
        outcome->read[0] ^= word;
        outcome->updated[i] += PASSES;
    }
    for (size_t i = 0; i < COUNT / 2; i++)
        outcome->added[i] += PASSES * outcome->added[COUNT / 2 + i];
}

static void run(const struct pi_kernel_set *set, struct outcome *outcome)
{
    fill(outcome);
    set->grow_doubles(outcome->doubles, ROUNDS, 0.5);
    set->grow_floats(outcome->floats, ROUNDS, 0.5F);
    outcome->read[0] = set->read(outcome->updated, COUNT * sizeof(double), PASSES);
    outcome->read[1] = set->read(outcome->updated, COUNT * sizeof(double), PASSES + 1);
    set->update(outcome->updated, COUNT * sizeof(double), PASSES);
    set->add(outcome->added, COUNT * sizeof(double), PASSES);
}

static bool is_same(const char *set, const char *part, const void *a, const void *b, size_t size)
{
    bool same = memcmp(a, b, size) == 0;
    if (!same)
        printf("%s: %s differs\n", set, part);
    return same;
}

int main(void)
{
    static struct outcome expected;
    static struct outcome got;
    work_out(&expected);
    bool passes = pi_find_kernel_set(NULL) && pi_find_kernel_set("portable");
    const struct pi_kernel_set *set;
    for (size_t i = 0; (set = pi_kernel_set_at(i)); i++) {
        printf("%s: %s\n", set->name, set->is_usable() ? "run" : "not on this CPU");
        passes &= strstr(PI_KERNEL_SET_NAMES, set->name) != NULL;
        if (!set->is_usable())
            continue;
        run(set, &got);
#define SAME(part) is_same(set->name, #part, got.part, expected.part, sizeof got.part)
        passes &= SAME(doubles) && SAME(floats) && SAME(read) && SAME(updated) && SAME(added);
    }
    return !passes;
}
