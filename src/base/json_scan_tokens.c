#include "base/json_scan_tokens.h"

#include "base/text.h"

/* Past this, a string with a stray quote is given up. */
#define LONGEST_MENDED_STRING (64 * PI_KIB)
#define LONGEST_MENDED_KEY 128

/* Whether the bytes are valid as the inside of a JSON string. */
static bool is_valid_string(const char *at, const char *end)
{
    while (at < end) {
        uint32_t character;
        size_t length = pi_utf8_decode(at, end, &character);
        if (length == 0 || character < ' ' || character == '"')
            return false;
        if (character == '\\') {
            length = pi_escape_length(at, end);
            if (length == 0)
                return false;
        }
        at += length;
    }
    return true;
}

static enum pi_scan finish_string(struct pi_json_cursor *cursor, const char *quote,
                                  struct pi_json_value *value)
{
    const char *text = cursor->at + 1;
    const char *plain = text;
    while (plain < quote && (signed char)*plain >= ' ' && *plain != '\\' && *plain != '"')
        plain++;
    *value = (struct pi_json_value){text, (uint32_t)(quote - text),
                                    plain == quote ? PI_JSON_STRING : PI_JSON_RAW_STRING};
    cursor->repairs += !is_valid_string(plain, quote);
    cursor->at = quote + 1;
    return PI_SCAN_OK;
}

enum pi_scan pi_json_take_key(struct pi_json_cursor *cursor, struct pi_json_value *key)
{
    for (const char *at = cursor->at + 1; at < cursor->end; at += *at == '\\' ? 2 : 1)
        if (*at == '"')
            return finish_string(cursor, at, key);
    return PI_SCAN_INCOMPLETE;
}

static enum pi_scan expect(const char *at, const char *end, const char *choices)
{
    at = pi_json_skip_space(at, end);
    if (at == end)
        return PI_SCAN_INCOMPLETE;
    return *at && strchr(choices, *at) ? PI_SCAN_OK : PI_SCAN_BROKEN;
}

/* Whether the text after a quote goes on as an object or an array does. */
static enum pi_scan check_continuation(const char *at, const char *end, bool in_composite)
{
    enum pi_scan status = expect(at, end, in_composite ? ",:]}" : ",}");
    if (status != PI_SCAN_OK || in_composite)
        return status;
    at = pi_json_skip_space(at, end);
    if (*at == '}')
        return expect(at + 1, end, ",]}");
    status = expect(at + 1, end, "\"}");
    at = pi_json_skip_space(at + 1, end);
    if (status != PI_SCAN_OK || *at == '}')
        return status;
    for (const char *key = ++at; at < end && *at != '"'; at++)
        if (at - key > LONGEST_MENDED_KEY || *at == '\n')
            return PI_SCAN_BROKEN;
    return at == end ? PI_SCAN_INCOMPLETE : expect(at + 1, end, ":");
}

static enum pi_scan take_string(struct pi_json_cursor *cursor, struct pi_json_value *value,
                                bool in_composite)
{
    if (!cursor->is_lenient)
        return pi_json_take_key(cursor, value);
    char previous = '"'; /* The last byte that is no space. */
    for (const char *at = cursor->at + 1; at < cursor->end; at++) {
        if (*at == '"') {
            enum pi_scan status = check_continuation(at + 1, cursor->end, in_composite);
            if (status == PI_SCAN_OK)
                return finish_string(cursor, at, value);
            /* After `{"` the string has run into the next object. */
            if (status == PI_SCAN_INCOMPLETE || previous == '{')
                return status;
        }
        if ((size_t)(at - cursor->at) > LONGEST_MENDED_STRING)
            return PI_SCAN_BROKEN;
        if (!pi_json_is_space(*at))
            previous = *at;
    }
    return PI_SCAN_INCOMPLETE;
}

static enum pi_scan take_inner_string(struct pi_json_cursor *cursor)
{
    struct pi_json_value ignored;
    enum pi_scan status = take_string(cursor, &ignored, true);
    if (status != PI_SCAN_OK)
        return status;
    if (cursor->at == cursor->end)
        return PI_SCAN_INCOMPLETE;
    return pi_json_follows_string(*cursor->at) ? PI_SCAN_OK : PI_SCAN_BROKEN;
}

/* Checks brackets and strings only: nothing else inside can hide where it ends. */
static enum pi_scan take_composite(struct pi_json_cursor *cursor, struct pi_json_value *value)
{
    const char *text = cursor->at;
    char closers[PI_JSON_MAX_DEPTH];
    size_t depth = 0;
    do {
        if (cursor->at == cursor->end)
            return PI_SCAN_INCOMPLETE;
        char c = *cursor->at;
        if (c == '"') {
            enum pi_scan status = take_inner_string(cursor);
            if (status != PI_SCAN_OK)
                return status;
            continue;
        }
        if (c == '[' || c == '{') {
            if (depth == PI_JSON_MAX_DEPTH)
                return PI_SCAN_TOO_DEEP;
            closers[depth++] = c == '[' ? ']' : '}';
        } else if ((c == ']' || c == '}') && (depth == 0 || closers[--depth] != c)) {
            return PI_SCAN_BROKEN;
        }
        cursor->at++;
    } while (depth > 0);
    *value = (struct pi_json_value){text, (uint32_t)(cursor->at - text), PI_JSON_COMPOSITE};
    return PI_SCAN_OK;
}

static bool is_one_of(const struct pi_json_value *value, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == value->length && memcmp(*words, value->text, value->length) == 0)
            return true;
    return false;
}

static enum pi_scan take_atom(struct pi_json_cursor *cursor, struct pi_json_value *value)
{
    static const char *const keywords[] = {"true", "false", "null", NULL};
    const char *text = cursor->at;
    bool is_number = pi_json_is_numeric(*text);
    for (; cursor->at < cursor->end; cursor->at++) {
        char c = *cursor->at;
        if (!pi_json_is_numeric(c) && !pi_is_letter(c) && c != '+')
            break;
        is_number &= !pi_is_letter(c) || pi_to_lower(c) == 'e';
    }
    if (cursor->at == cursor->end)
        return PI_SCAN_INCOMPLETE;
    *value = (struct pi_json_value){text, (uint32_t)(cursor->at - text),
                                    is_number ? PI_JSON_NUMBER : PI_JSON_WORD};
    /* NaN, -Infinity, inf, True, 0x10, or no value at all. */
    cursor->repairs += !is_number && !is_one_of(value, keywords);
    return PI_SCAN_OK;
}

enum pi_scan pi_json_take_value(struct pi_json_cursor *cursor, struct pi_json_value *value)
{
    if (cursor->at == cursor->end)
        return PI_SCAN_INCOMPLETE;
    if (*cursor->at == '"')
        return take_string(cursor, value, false);
    if (*cursor->at == '[' || *cursor->at == '{')
        return take_composite(cursor, value);
    return take_atom(cursor, value);
}

enum pi_scan pi_json_scan_value(const char **cursor, const char *end, struct pi_json_value *value,
                                uint32_t *repairs)
{
    struct pi_json_cursor inner = {.at = *cursor, .end = end};
    enum pi_scan status = pi_json_take_value(&inner, value);
    if (status == PI_SCAN_OK) {
        *cursor = inner.at;
        *repairs += inner.repairs;
    }
    return status;
}
