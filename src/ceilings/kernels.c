#include "ceilings/kernels.h"

#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Vectors in one turn of a loop over data. */
#define STRIDE 8

#define JOINED(set, name) set##_##name
#define NAME_IN(set, name) JOINED(set, name)
#define OWN(name) NAME_IN(SET, name)
#define QUOTED(word) #word
#define TEXT_OF(word) QUOTED(word)

// NOLINTBEGIN(bugprone-macro-parentheses)
/* Unrolled in full, an array's items become registers. */
#define UNROLLED_FOR(i, count, statement)                                                          \
    _Pragma("GCC unroll 32") for (size_t i = 0; i < (count); i++) statement

#define DEFINE_GROWTH(name, scalar, vector, grow)                                                  \
    TARGET static void OWN(name)(scalar * values, size_t rounds, scalar factor)                    \
    {                                                                                              \
        const vector by = (vector){0} + factor;                                                    \
        const vector *end = (vector *)values + PI_ARITHMETIC_BYTES / sizeof *end;                  \
        for (vector *at = (vector *)values; at < end; at += CHAINS) {                              \
            vector chains[CHAINS];                                                                 \
            UNROLLED_FOR(i, CHAINS, chains[i] = at[i]);                                            \
            for (size_t round = 0; round < rounds; round++) {                                      \
                UNROLLED_FOR(i, CHAINS, chains[i] = grow(chains[i], by));                          \
            }                                                                                      \
            UNROLLED_FOR(i, CHAINS, at[i] = chains[i]);                                            \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define GROW_UNFUSED(x, by) ((x) + (x) * (by))

#define SET portable
#define IS_USABLE true
#define TARGET
#define VECTOR(type) aligned(sizeof(type))
#define CHAINS 12
#define GROW_DOUBLES GROW_UNFUSED
#define GROW_FLOATS GROW_UNFUSED
#include "ceilings/kernel_loops.h"

#if defined(__x86_64__)

#define SET sse2
#define IS_USABLE true
#define TARGET
#define VECTOR(type) vector_size(16)
#define CHAINS 12
#define GROW_DOUBLES GROW_UNFUSED
#define GROW_FLOATS GROW_UNFUSED
#include "ceilings/kernel_loops.h"

#define SET avx
#define IS_USABLE __builtin_cpu_supports("avx")
#define TARGET __attribute__((target("avx")))
#define VECTOR(type) vector_size(32)
#define CHAINS 12
#define GROW_DOUBLES GROW_UNFUSED
#define GROW_FLOATS GROW_UNFUSED
#include "ceilings/kernel_loops.h"

#define SET avx2
#define IS_USABLE (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR(type) vector_size(32)
#define CHAINS 12
#define GROW_DOUBLES(x, by) _mm256_fmadd_pd(x, by, x)
#define GROW_FLOATS(x, by) _mm256_fmadd_ps(x, by, x)
#include "ceilings/kernel_loops.h"

#define SET avx512
#define IS_USABLE __builtin_cpu_supports("avx512f")
#define TARGET __attribute__((target("avx512f")))
#define VECTOR(type) vector_size(64)
#define CHAINS 24
#define GROW_DOUBLES(x, by) _mm512_fmadd_pd(x, by, x)
#define GROW_FLOATS(x, by) _mm512_fmadd_ps(x, by, x)
#include "ceilings/kernel_loops.h"

static const struct pi_kernel_set *const sets[] = {&avx512_set, &avx2_set, &avx_set, &sse2_set,
                                                   &portable_set};

#elif defined(__aarch64__)

#define SET neon
#define IS_USABLE true
#define TARGET
#define VECTOR(type) vector_size(16)
#define CHAINS 24
#define GROW_DOUBLES(x, by) vfmaq_f64(x, x, by)
#define GROW_FLOATS(x, by) vfmaq_f32(x, x, by)
#include "ceilings/kernel_loops.h"

static const struct pi_kernel_set *const sets[] = {&neon_set, &portable_set};

#else

static const struct pi_kernel_set *const sets[] = {&portable_set};

#endif

const struct pi_kernel_set *pi_kernel_set_at(size_t index)
{
    return index < PI_COUNT(sets) ? sets[index] : NULL;
}

const struct pi_kernel_set *pi_find_kernel_set(const char *name)
{
    for (size_t i = 0; i < PI_COUNT(sets); i++)
        if ((!name || strcmp(sets[i]->name, name) == 0) && sets[i]->is_usable())
            return sets[i];
    return NULL;
}
