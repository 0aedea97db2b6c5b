/*
 * One set of kernels, included once for each. It takes these macros, and undefines them:
 *
 *   SET                    its name
 *   IS_USABLE              an expression
 *   TARGET                 the attribute that allows its instructions
 *   VECTOR(type)           the attribute that makes a vector of the type
 *   CHAINS                 independent sums: enough to fill the pipelines, and all in registers
 *   GROW_DOUBLES(x, by)    x + x * by, and likewise GROW_FLOATS
 *
 * The empty assembly keeps a compiler from merging passes.
 */
typedef double OWN(doubles) __attribute__((may_alias, VECTOR(double)));
typedef float OWN(floats) __attribute__((may_alias, VECTOR(float)));
typedef uint64_t OWN(words) __attribute__((may_alias, VECTOR(uint64_t)));

static bool OWN(is_usable)(void)
{
    return IS_USABLE;
}

DEFINE_GROWTH(grow_doubles, double, OWN(doubles), GROW_DOUBLES)
DEFINE_GROWTH(grow_floats, float, OWN(floats), GROW_FLOATS)

/* XOR takes one cycle, so that only the loads limit it. */
TARGET static uint64_t OWN(read)(const double *data, size_t bytes, size_t passes)
{
    const OWN(words) *end = (const OWN(words) *)data + bytes / sizeof *end;
    OWN(words) sums[STRIDE] = {0};
    for (; passes > 0; passes--) {
        for (const OWN(words) *at = (const OWN(words) *)data; at < end; at += STRIDE) {
            UNROLLED_FOR(i, STRIDE, sums[i] ^= at[i]);
        }
        __asm__ volatile("" ::: "memory");
    }
    UNROLLED_FOR(i, STRIDE - 1, sums[0] ^= sums[i + 1]);
    union {
        OWN(words) vector;
        uint64_t words[PI_KERNEL_ALIGNMENT / sizeof(uint64_t)];
    } lanes = {.words = {0}};
    lanes.vector = sums[0];
    uint64_t sum = 0;
    UNROLLED_FOR(i, PI_COUNT(lanes.words), sum ^= lanes.words[i]);
    return sum;
}

TARGET static void OWN(update)(double *data, size_t bytes, size_t passes)
{
    const OWN(doubles) *end = (OWN(doubles) *)data + bytes / sizeof *end;
    for (; passes > 0; passes--) {
        for (OWN(doubles) *at = (OWN(doubles) *)data; at < end; at += STRIDE) {
            UNROLLED_FOR(i, STRIDE, at[i] += 1.0);
        }
        __asm__ volatile("" ::: "memory");
    }
}

TARGET static void OWN(add)(double *data, size_t bytes, size_t passes)
{
    const OWN(doubles) *half = (OWN(doubles) *)data + bytes / 2 / sizeof *half;
    for (; passes > 0; passes--) {
        const OWN(doubles) *from = half;
        for (OWN(doubles) *to = (OWN(doubles) *)data; to < half; to += STRIDE, from += STRIDE) {
            UNROLLED_FOR(i, STRIDE, to[i] += from[i]);
        }
        __asm__ volatile("" ::: "memory");
    }
}

static const struct pi_kernel_set OWN(set) = {
    .name = TEXT_OF(SET),
    .is_usable = OWN(is_usable),
    .grow_doubles = OWN(grow_doubles),
    .grow_floats = OWN(grow_floats),
    .read = OWN(read),
    .update = OWN(update),
    .add = OWN(add),
};

#undef SET
#undef IS_USABLE
#undef TARGET
#undef VECTOR
#undef CHAINS
#undef GROW_DOUBLES
#undef GROW_FLOATS
