/* The fast parser for 64-bit Arm. */
#include "base/json_scan.h"

#ifdef __AARCH64EL__

#include <arm_neon.h>

PI_INLINE uint8x16_t load(const char *at)
{
    return vld1q_u8((const uint8_t *)at);
}

PI_INLINE uint8x16_t equal(uint8x16_t bytes, uint8_t c)
{
    return vceqq_u8(bytes, vdupq_n_u8(c));
}

/* Each flag keeps one bit of its byte, and pairwise sums gather eight flags into a byte. */
PI_INLINE uint32_t bits(uint8x16_t low, uint8x16_t high)
{
    uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t sums = vpaddq_u8(low & weights, high & weights);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

PI_INLINE uint32_t differing(const char *at, const char *text)
{
    return ~bits(vceqq_u8(load(at), load(text)), vceqq_u8(load(at + 16), load(text + 16)));
}

PI_INLINE uint8x16_t is_string_stop(uint8x16_t bytes)
{
    return equal(bytes, '"') | equal(bytes, '\\') |
           vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(' '));
}

PI_INLINE uint32_t string_stops(const char *at)
{
    return bits(is_string_stop(load(at)), is_string_stop(load(at + 16)));
}

PI_INLINE uint8x16_t is_number_stop(uint8x16_t bytes)
{
    return vcgtq_u8(bytes - vdupq_n_u8('-'), vdupq_n_u8('9' - '-'));
}

PI_INLINE uint32_t number_stops(const char *at)
{
    return bits(is_number_stop(load(at)), is_number_stop(load(at + 16)));
}

PI_INLINE uint8x16_t is_bracket(uint8x16_t bytes)
{
    uint8x16_t folded = bytes | vdupq_n_u8(0x20);
    return equal(folded, '{') | equal(folded, '}');
}

PI_INLINE uint32_t brackets(const char *at)
{
    return bits(is_bracket(load(at)), is_bracket(load(at + 16)));
}

#include "base/json_scan_layouts.h"

static const char *match(const struct pi_json_node *nodes, const char *at,
                         struct pi_json_record *record)
{
    return match_layout(nodes, at, record);
}

pi_json_matcher *pi_json_neon_matcher(void)
{
    return match;
}

#else

pi_json_matcher *pi_json_neon_matcher(void)
{
    return NULL;
}

#endif
