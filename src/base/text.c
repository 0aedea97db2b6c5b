#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

int pi_text_compare(const char *a, const char *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    return a == b ? 0 : strcmp(a, b);
}

/* Looks for the middle byte, since the first is often a quote, which JSON is full of. */
static const char *find_bytes(const char *begin, const char *end, const char *word, size_t length)
{
    size_t middle = length / 2;
    while ((size_t)(end - begin) >= length) {
        const char *at = memchr(begin + middle, word[middle], (size_t)(end - begin) - length + 1);
        if (!at)
            return NULL;
        if (memcmp(at - middle, word, length) == 0)
            return at - middle;
        begin = at - middle + 1;
    }
    return NULL;
}

const char *pi_find(const char *begin, const char *end, const char *word)
{
    return find_bytes(begin, end, word, strlen(word));
}

bool pi_contains_ignoring_case(const char *text, const char *word)
{
    for (;; text++) {
        size_t same = 0;
        while (word[same] && pi_to_lower(text[same]) == pi_to_lower(word[same]))
            same++;
        if (!word[same] || !*text)
            return !word[same];
    }
}

static bool matches_one(const char *text, size_t text_length, const char *pattern, size_t length)
{
    bool at_start = pattern[0] == '^';
    bool at_end = pattern[length - 1] == '$';
    pattern += at_start;
    length -= (size_t)at_start + at_end;
    if (length > text_length || (at_start && at_end && length != text_length))
        return false;
    if (at_start || at_end)
        return memcmp(at_start ? text : text + text_length - length, pattern, length) == 0;
    return find_bytes(text, text + text_length, pattern, length) != NULL;
}

bool pi_matches(const char *text, const char *patterns)
{
    size_t text_length = strlen(text);
    for (;;) {
        const char *bar = strchr(patterns, '|');
        size_t length = bar ? (size_t)(bar - patterns) : strlen(patterns);
        if (matches_one(text, text_length, patterns, length))
            return true;
        if (!bar)
            return false;
        patterns = bar + 1;
    }
}

size_t pi_utf8_decode(const char *text, const char *end, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t value = (unsigned char)text[0];
    *character = value;
    if (value < 0x80)
        return 1;
    size_t length = value >= 0xF0 ? 4 : value >= 0xE0 ? 3 : 2;
    if (value < 0xC2 || value > 0xF4 || (size_t)(end - text) < length)
        return 0;
    value &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3F);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value < 0xE000))
        return 0;
    *character = value;
    return length;
}

size_t pi_utf8_encode(uint32_t character, char *out)
{
    static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = 1 + (size_t)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3F));
    out[0] = (char)(lead[length] | character);
    return length;
}

/* Formatted from integers, so that a host program's locale cannot change it. */
struct pi_short_text pi_format_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    struct pi_short_text out;
    size_t unit = 0;
    double value = (double)ns;
    for (; value >= 999.5 && unit + 1 < PI_COUNT(units); unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    int64_t scale = decimals == 0 ? 1 : decimals == 1 ? 10 : 100;
    int64_t digits = (int64_t)(value * (double)scale + 0.5);
    if (decimals == 0)
        snprintf(out.text, sizeof out.text, "%" PRId64 " %s", digits, units[unit]);
    else
        snprintf(out.text, sizeof out.text, "%d.%0*d %s", (int)(digits / scale), decimals,
                 (int)(digits % scale), units[unit]);
    return out;
}

struct pi_short_text pi_format_percent(double share)
{
    struct pi_short_text out = {"<1%"};
    if (share <= 0 || share > 0.005) /* An exact half is printed as the even number, 0. */
        snprintf(out.text, sizeof out.text, "%.0f%%", share * 100);
    return out;
}

struct pi_short_text pi_format_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct pi_short_text out = {""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            out.text[to++] = ',';
        out.text[to++] = digits[from];
    }
    return out;
}

struct pi_short_text pi_format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = bytes < 0 ? -(double)bytes : (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < PI_COUNT(units); unit++)
        value /= 1024;
    struct pi_short_text out;
    snprintf(out.text, sizeof out.text, "%s%.*f %s", bytes < 0 ? "-" : "",
             unit == 0 || value >= 100 ? 0
             : value >= 10             ? 1
                                       : 2,
             value, units[unit]);
    return out;
}

struct pi_short_text pi_line_suffix(int64_t line)
{
    struct pi_short_text out = {""};
    if (line != 0)
        snprintf(out.text, sizeof out.text, ":%" PRId64, line);
    return out;
}
