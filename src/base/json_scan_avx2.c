/* The fast parser for x86-64 processors with AVX2. */
#include "base/json_scan.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi")))
#undef PI_INLINE
#define PI_INLINE static inline __attribute__((always_inline)) AVX2

PI_INLINE __m256i load(const char *at)
{
    return _mm256_loadu_si256((const __m256i *)(const void *)at);
}

PI_INLINE __m256i equal(__m256i bytes, char c)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c));
}

PI_INLINE uint32_t bits(__m256i flags)
{
    return (uint32_t)_mm256_movemask_epi8(flags);
}

PI_INLINE uint32_t differing(const char *at, const char *text)
{
    return ~bits(_mm256_cmpeq_epi8(load(at), load(text)));
}

PI_INLINE uint32_t string_stops(const char *at)
{
    __m256i bytes = load(at);
    __m256i unprintable = _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes);
    return bits(equal(bytes, '"') | equal(bytes, '\\') | unprintable);
}

PI_INLINE uint32_t number_stops(const char *at)
{
    __m256i bytes = load(at);
    return bits(_mm256_cmpgt_epi8(_mm256_set1_epi8('-'), bytes) |
                _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8('9')));
}

PI_INLINE uint32_t brackets(const char *at)
{
    __m256i folded = load(at) | _mm256_set1_epi8(0x20);
    return bits(equal(folded, '{') | equal(folded, '}'));
}

#include "base/json_scan_layouts.h"

AVX2 static const char *match(const struct pi_json_node *nodes, const char *at,
                              struct pi_json_record *record)
{
    return match_layout(nodes, at, record);
}

pi_json_matcher *pi_json_avx2_matcher(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? match : NULL;
}

#else

pi_json_matcher *pi_json_avx2_matcher(void)
{
    return NULL;
}

#endif
