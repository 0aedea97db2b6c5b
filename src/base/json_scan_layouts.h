/*
 * The fast parser, compiled once for each instruction set. The including file first defines four
 * functions, each with one result bit for each of the 32 bytes at `at`:
 *
 *   differing(at, text)  bytes that are not those of `text`
 *   string_stops(at)     '"', '\\', controls and non-ASCII bytes
 *   number_stops(at)     bytes that are not pi_json_is_numeric()
 *   brackets(at)         '[', ']', '{' and '}'
 *
 * The zero bytes after the input stop every loop here.
 */
#include "base/json_scan.h"

PI_INLINE const char *end_of_string(const char *at)
{
    uint32_t stops;
    while (!(stops = string_stops(at)))
        at += PI_JSON_VECTOR;
    return at + __builtin_ctz(stops);
}

PI_INLINE const char *end_of_number(const char *at)
{
    uint32_t stops;
    while (!(stops = number_stops(at)))
        at += PI_JSON_VECTOR;
    return at + __builtin_ctz(stops);
}

/* NULL unless the brackets match and every string is plain. */
PI_INLINE const char *end_of_composite(const char *at)
{
    uint64_t open = 1; /* Under this marker bit, 1 for each open object and 0 for each array. */
    bool in_string = false;
    for (;; at += PI_JSON_VECTOR) {
        for (uint32_t marks = string_stops(at) | brackets(at); marks; marks &= marks - 1) {
            const char *mark = at + __builtin_ctz(marks);
            char c = *mark;
            uint64_t is_object = (uint64_t)c >> 5 & 1;
            if (c == '"') {
                if (in_string && !pi_json_follows_string(mark[1]))
                    return NULL;
                in_string = !in_string;
            } else if ((c | 0x20) == '{') {
                open = in_string ? open : open << 1 | is_object;
                if (open >> 32)
                    return NULL;
            } else if ((c | 0x20) == '}') {
                if (in_string)
                    continue;
                if ((open & 1) != is_object)
                    return NULL;
                open >>= 1;
                if (open == 1)
                    return mark + 1;
            } else if (in_string || !pi_json_is_space(c)) {
                return NULL;
            }
        }
    }
}

PI_INLINE const char *match_layout(const struct pi_json_node *nodes, const char *at,
                                   struct pi_json_record *record)
{
    uint32_t present = 0;
    for (size_t next = nodes[0].child; next;) {
        const struct pi_json_node *node = &nodes[next];
        next = node->sibling;
        if (differing(at, node->text) & node->mask)
            continue;
        const char *value = at + node->length;
        uint32_t type;
        if (node->action == PI_JSON_TAKE_NUMBER) {
            const char *after = end_of_number(value);
            if (after == value)
                continue;
            at = after;
            type = PI_JSON_NUMBER;
        } else if (node->action == PI_JSON_TAKE_STRING) {
            /* The next text begins with the closing quote, so any other stop fails there. */
            at = end_of_string(value);
            type = PI_JSON_STRING;
        } else if (node->action == PI_JSON_FINISH) {
            record->present = present;
            record->repairs = 0;
            return value;
        } else if (node->action == PI_JSON_GO_ON) {
            at = value;
            next = node->child;
            continue;
        } else {
            at = end_of_composite(--value);
            if (!at)
                return NULL;
            type = PI_JSON_COMPOSITE;
        }
        record->values[node->slot] = (struct pi_json_value){value, (uint32_t)(at - value), type};
        present |= UINT32_C(1) << node->slot;
        next = node->child;
    }
    return NULL;
}
