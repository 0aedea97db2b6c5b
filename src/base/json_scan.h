/*
 * Picks chosen members out of JSON objects without building a tree, and survives the invalid JSON
 * that profilers write.
 *
 * A trace repeats a few dozen layouts. The careful parser (json_scan.c) remembers the text between
 * the values of each clean object; the fast one (json_scan_layouts.h) only checks that text, 32
 * bytes at a time, and hands back anything else. Both give the same record.
 *
 * At least PI_JSON_PADDING zero bytes must follow `end`.
 */
#ifndef PI_BASE_JSON_SCAN_H
#define PI_BASE_JSON_SCAN_H

#include "base/common.h"

#define PI_JSON_PADDING 64
#define PI_JSON_MAX_DEPTH 64
#define PI_JSON_VECTOR 32
/* Members that nobody wants go to the last slot. */
#define PI_JSON_SLOTS 32

enum pi_json_type {
    PI_JSON_STRING,     /* Printable ASCII without escapes; given without its quotes. */
    PI_JSON_RAW_STRING, /* Needs pi_json_decode(). */
    PI_JSON_NUMBER,
    PI_JSON_COMPOSITE, /* An array or object, with its brackets. */
    PI_JSON_WORD,      /* true, false, null or NaN. A record leaves these out. */
};

struct pi_json_value {
    const char *text;
    uint32_t length;
    uint32_t type;
};

struct pi_json_record {
    uint32_t present; /* A bit for each slot. */
    uint32_t repairs; /* Faults in the syntax that were read past. */
    struct pi_json_value values[PI_JSON_SLOTS];
};

struct pi_json_field {
    const char *key;
    uint8_t slot;
    bool is_nested; /* A member of the object under `nested_key`. */
};

struct pi_json_schema {
    const struct pi_json_field *fields;
    size_t field_count;
    const char *nested_key; /* Or NULL. */
};

enum pi_scan {
    PI_SCAN_OK,
    PI_SCAN_INCOMPLETE, /* More text is needed to tell. */
    PI_SCAN_BROKEN,
    PI_SCAN_TOO_DEEP,
};

/* What follows a learned piece of text. */
enum pi_json_action {
    PI_JSON_TAKE_STRING,
    PI_JSON_TAKE_NUMBER,
    PI_JSON_TAKE_COMPOSITE, /* The text ends with its opening bracket. */
    PI_JSON_GO_ON,
    PI_JSON_FINISH,
};

/* A node in the tree of learned layouts. Node 0 is the root, and as a link means "none". */
struct pi_json_node {
    char text[PI_JSON_VECTOR];
    uint32_t mask; /* A bit for each byte of the text. */
    uint16_t child;
    uint16_t sibling;
    uint8_t length;
    uint8_t action;
    uint8_t slot;
};

/* Returns the end of the object, or NULL if it follows no learned layout. */
typedef const char *pi_json_matcher(const struct pi_json_node *nodes, const char *at,
                                    struct pi_json_record *record);

/* One for each thread. */
struct pi_json_scanner {
    const struct pi_json_schema *schema;
    pi_json_matcher *match;
    size_t node_count;
    struct pi_json_node nodes[2048];
};

pi_json_matcher pi_json_match_portable;
/* NULL where the processor lacks the instructions. */
pi_json_matcher *pi_json_avx2_matcher(void);
pi_json_matcher *pi_json_neon_matcher(void);

void pi_json_scanner_init(struct pi_json_scanner *scanner, const struct pi_json_schema *schema);

/* Each function below starts at *cursor, and moves it only on success. */

/* The careful parser alone. *cursor is at '{'. */
enum pi_scan pi_json_parse_object(struct pi_json_scanner *scanner, const char **cursor,
                                  const char *end, struct pi_json_record *record);

static inline enum pi_scan pi_json_scan_object(struct pi_json_scanner *scanner, const char **cursor,
                                               const char *end, struct pi_json_record *record)
{
    const char *after = scanner->match(scanner->nodes, *cursor, record);
    if (PI_UNLIKELY(!after))
        return pi_json_parse_object(scanner, cursor, end, record);
    *cursor = after;
    return PI_SCAN_OK;
}

/* Any one value. Adds to *repairs. */
enum pi_scan pi_json_scan_value(const char **cursor, const char *end, struct pi_json_value *value,
                                uint32_t *repairs);

static inline const struct pi_json_value *pi_json_get(const struct pi_json_record *record, int slot)
{
    return record->present >> slot & 1 ? &record->values[slot] : NULL;
}

static inline bool pi_json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline const char *pi_json_skip_space(const char *at, const char *end)
{
    while (at < end && pi_json_is_space(*at))
        at++;
    return at;
}

/* Whether `c` may follow a string inside an array or object. */
static inline bool pi_json_follows_string(char c)
{
    return c == ',' || c == ']' || c == ':' || c == '}' || pi_json_is_space(c);
}

/* Digits, sign and point. The range also holds '/', which no conversion accepts. */
static inline bool pi_json_is_numeric(char c)
{
    return c >= '-' && c <= '9';
}

#endif
