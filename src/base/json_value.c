#include "base/json_value.h"

#include "base/hash.h"
#include "base/text.h"

#define MOST_EXACT_DIGITS 19

static const uint64_t powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                         100000, 1000000, 10000000, 100000000};

/* The value of the 1 to 8 bytes at `text`, or UINT64_MAX unless all are digits. Reads 8 bytes. */
PI_INLINE uint64_t digits_value(const char *text, size_t count)
{
    uint64_t word = pi_load64(text);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word = (word ^ UINT64_C(0x3030303030303030)) << (64 - 8 * count);
    if (((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080))
        return UINT64_MAX;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (word * 10000 + (word >> 32)) & UINT32_MAX;
}

/* The same for 1 to 16 bytes. */
PI_INLINE uint64_t long_digits_value(const char *text, size_t count)
{
    if (count <= 8)
        return digits_value(text, count);
    uint64_t high = digits_value(text, count - 8);
    uint64_t low = digits_value(text + count - 8, 8);
    return (high | low) == UINT64_MAX ? UINT64_MAX : high * powers_of_ten[8] + low;
}

static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    bool is_negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    if (at == end || end - at > 3)
        return false;
    int64_t value = 0;
    for (; at < end && pi_is_digit(*at); at++)
        value = value * 10 + (*at - '0');
    *exponent += is_negative ? -value : value;
    return at == end;
}

static bool scale(uint64_t digits, int64_t exponent, int64_t *out)
{
    for (; exponent > 0 && digits > 0; exponent--)
        if (__builtin_mul_overflow(digits, 10, &digits))
            return false;
    for (; exponent < 0 && digits > 0; exponent++)
        digits = digits / 10 + (exponent == -1 && digits % 10 >= 5);
    *out = (int64_t)digits;
    return digits <= PI_JSON_LARGEST;
}

__attribute__((noinline)) static bool convert_any(const char *at, const char *end, int64_t exponent,
                                                  int64_t *out)
{
    bool is_negative = at < end && *at == '-';
    uint64_t digits = 0;
    int significant = 0;
    bool has_digit = false;
    bool in_fraction = false;
    bool rounds_up = false; /* By the first digit that does not fit. */
    for (at += is_negative; at < end && (pi_is_digit(*at) || (*at == '.' && !in_fraction)); at++) {
        has_digit |= *at != '.';
        if (*at == '.') {
            in_fraction = true;
        } else if (significant < MOST_EXACT_DIGITS) {
            digits = digits * 10 + (uint64_t)(*at - '0');
            significant += digits > 0;
            exponent -= in_fraction;
        } else {
            rounds_up |= significant++ == MOST_EXACT_DIGITS && *at >= '5';
            exponent += !in_fraction;
        }
    }
    int64_t magnitude;
    if (!has_digit ||
        (at < end && (pi_to_lower(*at) != 'e' || !read_exponent(at + 1, end, &exponent))) ||
        !scale(digits + (rounds_up && exponent == 0), exponent, &magnitude))
        return false;
    *out = is_negative ? -magnitude : magnitude;
    return true;
}

bool pi_json_fixed_point(const struct pi_json_value *value, int decimals, int64_t *out)
{
    if (!value || value->length == 0)
        return false;
    /* The usual forms: digits alone, or with exactly three decimals. */
    size_t whole_digits = value->length;
    uint64_t fraction = 0;
    if (decimals == 3 && whole_digits > 4 && value->text[whole_digits - 4] == '.') {
        whole_digits -= 4;
        fraction = digits_value(value->text + whole_digits + 1, 3);
    }
    if (whole_digits <= 16 && decimals <= 3) {
        uint64_t whole = long_digits_value(value->text, whole_digits);
        if ((whole | fraction) < PI_JSON_LARGEST / 1000) {
            *out = (int64_t)(whole * powers_of_ten[decimals] + fraction);
            return true;
        }
    }
    return convert_any(value->text, value->text + value->length, decimals, out);
}

/* `C:\new\train.py(3): f` holds only valid escapes, but no file's name has a newline or a tab. */
static bool has_literal_backslashes(const char *at, const char *end)
{
    const char *file_end = pi_find(at, end, ".py(");
    bool has_control = false;
    bool has_escaped_backslash = false;
    while ((at = memchr(at, '\\', (size_t)(end - at)))) {
        size_t length = pi_escape_length(at, end);
        if (length == 0)
            return true;
        has_control |= file_end && at < file_end && strchr("bfnrt", at[1]);
        has_escaped_backslash |= at[1] == '\\';
        at += length;
    }
    return has_control && !has_escaped_backslash;
}

static uint32_t code_unit(const char *escape)
{
    uint32_t unit = 0;
    for (int i = 2; i < 6; i++)
        unit = unit * 16 + (uint32_t)pi_hex_digit(escape[i]);
    return unit;
}

/* Returns the bytes taken. */
static size_t unescape(const char *at, const char *end, uint32_t *character)
{
    static const char letters[] = "bfnrt";
    if (at[1] != 'u') {
        const char *letter = strchr(letters, at[1]);
        *character = (uint32_t)(letter ? "\b\f\n\r\t"[letter - letters] : at[1]);
        return 2;
    }
    *character = code_unit(at);
    if (*character >> 11 != 0xD800 >> 11)
        return 6;
    bool has_pair = end - at >= 12 && at[6] == '\\' && at[7] == 'u';
    uint32_t low = has_pair ? code_unit(at + 6) : 0;
    if (*character >= 0xDC00 || low >> 10 != 0xDC00 >> 10) {
        *character = PI_REPLACEMENT_CHARACTER;
        return 6;
    }
    *character = 0x10000 + ((*character & 0x3FF) << 10) + (low & 0x3FF);
    return 12;
}

size_t pi_json_decode(const struct pi_json_value *value, char *out)
{
    const char *at = value->text;
    const char *end = at + value->length;
    bool unescapes = !has_literal_backslashes(at, end);
    size_t length = 0;
    while (at < end) {
        uint32_t character;
        size_t taken = *at == '\\' && unescapes ? unescape(at, end, &character)
                                                : pi_utf8_decode(at, end, &character);
        length +=
            pi_utf8_encode(taken && character ? character : PI_REPLACEMENT_CHARACTER, out + length);
        at += taken ? taken : 1;
    }
    return length;
}
