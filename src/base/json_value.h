/* Converting scanned JSON values. Each function takes NULL for a member that is absent. */
#ifndef PI_BASE_JSON_VALUE_H
#define PI_BASE_JSON_VALUE_H

#include <string.h>

#include "base/json_scan.h"

/* Larger magnitudes are refused, so that two values can be added or subtracted. */
#define PI_JSON_LARGEST INT64_C(4000000000000000000)

/*
 * The number times 10^decimals, rounded, from its digits and never through a double. Also reads a
 * number written as a string. False if it is none, or too large.
 */
bool pi_json_fixed_point(const struct pi_json_value *value, int decimals, int64_t *out);

static inline bool pi_json_integer(const struct pi_json_value *value, int64_t *out)
{
    return pi_json_fixed_point(value, 0, out);
}

static inline bool pi_json_is_string(const struct pi_json_value *value)
{
    return value && value->type <= PI_JSON_RAW_STRING;
}

static inline bool pi_json_equals(const struct pi_json_value *value, const char *text)
{
    return value && value->length == strlen(text) && memcmp(value->text, text, strlen(text)) == 0;
}

/* pi_json_decode() writes at most this many bytes for each byte of the value. */
#define PI_JSON_DECODED_GROWTH 3

/*
 * Write a string's text as valid UTF-8 without NUL, and return its length. Where the writer
 * evidently did not escape backslashes, as in Windows paths, they stay as they are.
 */
size_t pi_json_decode(const struct pi_json_value *value, char *out);

#endif
