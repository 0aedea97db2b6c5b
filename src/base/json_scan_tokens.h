/* Single values, for the careful parser. On failure the cursor's place is unspecified. */
#ifndef PI_BASE_JSON_SCAN_TOKENS_H
#define PI_BASE_JSON_SCAN_TOKENS_H

#include "base/json_scan.h"

struct pi_json_cursor {
    const char *at;
    const char *end;
    uint32_t repairs;
    bool is_lenient; /* A quote ends a string only where the text after it makes sense. */
};

/* The cursor is at the opening quote. */
enum pi_scan pi_json_take_key(struct pi_json_cursor *cursor, struct pi_json_value *key);

enum pi_scan pi_json_take_value(struct pi_json_cursor *cursor, struct pi_json_value *value);

#endif
