/* Matching names, and UTF-8. */
#ifndef PI_BASE_TEXT_H
#define PI_BASE_TEXT_H

#include <string.h>

#include "base/common.h"

#define PI_REPLACEMENT_CHARACTER 0xFFFD

static inline bool pi_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool pi_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline char pi_to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

/* -1 for any other character. */
static inline int pi_hex_digit(char c)
{
    c = pi_to_lower(c);
    return pi_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline bool pi_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* As strcmp(), with NULL first. */
int pi_text_compare(const char *a, const char *b);

/* Where `word` first stands between `begin` and `end`, or NULL. */
const char *pi_find(const char *begin, const char *end, const char *word);

bool pi_contains_ignoring_case(const char *text, const char *word);

/*
 * Whether any of the '|'-separated patterns occurs in `text`. A pattern that begins with '^' must
 * begin the text, and one that ends with '$' must end it.
 */
bool pi_matches(const char *text, const char *patterns);

/* The length of the valid character at `text`, or 0. */
size_t pi_utf8_decode(const char *text, const char *end, uint32_t *character);

/* The length of the valid JSON escape that begins with the backslash at `text`, or 0. */
static inline size_t pi_escape_length(const char *text, const char *end)
{
    if (end - text < 2 || !text[1])
        return 0;
    if (text[1] != 'u')
        return strchr("\"\\/bfnrt", text[1]) ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if (text + i == end || pi_hex_digit(text[i]) < 0)
            return 0;
    return 6;
}

/* Writes up to four bytes, and returns how many. */
size_t pi_utf8_encode(uint32_t character, char *out);

/* "176 ms": three significant digits. Lives to the end of the caller's expression. */
struct pi_short_text {
    char text[32];
};
struct pi_short_text pi_format_duration(int64_t ns);
/* "31%", or "<1%" for a share that would round to nothing. */
struct pi_short_text pi_format_percent(double share);
/* "12,345". */
struct pi_short_text pi_format_count(uint64_t count);
/* "1.50 GiB". */
struct pi_short_text pi_format_bytes(int64_t bytes);

/* ":48" after a file's name; "" for line 0, which is not known. */
struct pi_short_text pi_line_suffix(int64_t line);

static inline const char *pi_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
