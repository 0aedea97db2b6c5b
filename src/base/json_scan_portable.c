/* The fast parser in plain C: the twin that the vector ones are tested against. */
#include "base/json_scan.h"

PI_INLINE uint32_t differing(const char *at, const char *text)
{
    uint32_t bits = 0;
    for (int i = 0; i < PI_JSON_VECTOR; i++)
        bits |= (uint32_t)(at[i] != text[i]) << i;
    return bits;
}

PI_INLINE uint32_t string_stops(const char *at)
{
    uint32_t bits = 0;
    for (int i = 0; i < PI_JSON_VECTOR; i++)
        bits |= (uint32_t)(at[i] == '"' || at[i] == '\\' || (signed char)at[i] < ' ') << i;
    return bits;
}

PI_INLINE uint32_t number_stops(const char *at)
{
    uint32_t bits = 0;
    for (int i = 0; i < PI_JSON_VECTOR; i++)
        bits |= (uint32_t)!pi_json_is_numeric(at[i]) << i;
    return bits;
}

PI_INLINE uint32_t brackets(const char *at)
{
    uint32_t bits = 0;
    for (int i = 0; i < PI_JSON_VECTOR; i++)
        bits |= (uint32_t)((at[i] | 0x20) == '{' || (at[i] | 0x20) == '}') << i;
    return bits;
}

#include "base/json_scan_layouts.h"

const char *pi_json_match_portable(const struct pi_json_node *nodes, const char *at,
                                   struct pi_json_record *record)
{
    return match_layout(nodes, at, record);
}
