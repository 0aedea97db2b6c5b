#include "base/output.h"

#include "base/text.h"

/* One character as it is shown. */
struct glyph {
    char text[12];
    size_t taken; /* Bytes of the input. */
    size_t width;
};

/* Characters that move the cursor, reorder the line or break it. */
static bool is_control(uint32_t c)
{
    return c < ' ' || (c >= 0x7F && c <= 0x9F) || c == 0x61C || c == 0x200E || c == 0x200F ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

/* East Asian scripts and emoji. wcwidth() would need the process's locale to be set. */
static bool is_wide(uint32_t c)
{
    return (c >= 0x1100 && c <= 0x115F) || (c >= 0x2E80 && c <= 0xD7A3) ||
           (c >= 0xF900 && c <= 0xFAFF) || (c >= 0xFF00 && c <= 0xFF60) || c >= 0x1F300;
}

static struct glyph glyph_at(const char *text, const char *end)
{
    uint32_t c = 0;
    struct glyph glyph = {.taken = pi_utf8_decode(text, end, &c)};
    if (glyph.taken > 0 && !is_control(c)) {
        memcpy(glyph.text, text, glyph.taken);
        glyph.width = is_wide(c) ? 2 : 1;
        return glyph;
    }
    c = glyph.taken > 0 ? c : (unsigned char)*text;
    glyph.taken += glyph.taken == 0;
    glyph.width =
        (size_t)snprintf(glyph.text, sizeof glyph.text, c > 0xFF ? "\\u%04x" : "\\x%02x", c);
    return glyph;
}

/* Where the longest start of the text that fits `*width` ends. Sets *width to its columns. */
static const char *fit(const char *text, const char *end, size_t *width)
{
    size_t used = 0;
    while (text < end) {
        struct glyph glyph = glyph_at(text, end);
        if (glyph.width > *width - used)
            break;
        used += glyph.width;
        text += glyph.taken;
    }
    *width = used;
    return text;
}

size_t pi_text_width(const char *text)
{
    size_t width = SIZE_MAX;
    fit(text, text + strlen(text), &width);
    return width;
}

void pi_write_text(FILE *stream, const char *text, const char *end)
{
    while (text < end) {
        struct glyph glyph = glyph_at(text, end);
        fputs(glyph.text, stream);
        text += glyph.taken;
    }
}

size_t pi_write_fitted(FILE *stream, const char *text, size_t width)
{
    const char *end = text + strlen(text);
    size_t whole = pi_text_width(text);
    if (whole <= width) {
        pi_write_text(stream, text, end);
        return whole;
    }
    if (width == 0)
        return 0;
    size_t head = width * 3 / 5;
    pi_write_text(stream, text, fit(text, end, &head));
    fputs("…", stream);
    size_t tail = whole;
    while (text < end && head + 1 + tail > width) {
        struct glyph glyph = glyph_at(text, end);
        tail -= glyph.width;
        text += glyph.taken;
    }
    pi_write_text(stream, text, end);
    return head + 1 + tail;
}

void pi_write_wrapped(FILE *stream, const char *text, size_t indent, size_t width)
{
    const char *end = text + strlen(text);
    for (;;) {
        size_t room = width - indent;
        const char *stop = fit(text, end, &room);
        if (stop == text && text < end)
            stop += glyph_at(text, end).taken; /* Too wide for any line. */
        const char *space = stop;
        while (stop < end && space > text && *space != ' ')
            space--;
        if (space > text)
            stop = space;
        else if (*text == '/') /* A path stays whole, so that it can be copied. */
            stop = text + strcspn(text, " ");
        pi_write_text(stream, text, stop);
        fputc('\n', stream);
        text = stop + strspn(stop, " ");
        if (text == end)
            return;
        fprintf(stream, "%*s", (int)indent, "");
    }
}

void pi_write_json_string(FILE *stream, const char *text)
{
    if (!text) {
        fputs("null", stream);
        return;
    }
    fputc('"', stream);
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t c = 0;
        size_t taken = pi_utf8_decode(text, end, &c);
        if (taken == 0 || is_control(c))
            fprintf(stream, "\\u%04x", taken ? c : PI_REPLACEMENT_CHARACTER);
        else if (c == '"' || c == '\\')
            fprintf(stream, "\\%c", *text);
        else
            fwrite(text, 1, taken, stream);
        text += taken ? taken : 1;
    }
    fputc('"', stream);
}

void pi_write_share(FILE *stream, double share)
{
    long long millionths = (long long)(pi_at_most(share < 0 ? -share : share, 1e12) * 1e6 + 0.5);
    fprintf(stream, "%s%lld.%06lld", share < 0 && millionths ? "-" : "", millionths / 1000000,
            millionths % 1000000);
}

void pi_write_csv_field(FILE *stream, const char *text)
{
    if (!text)
        return;
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@", first);
    /* Spreadsheets in many countries split at semicolons. */
    bool needs_quotes = is_formula || strpbrk(text, ",;\"");
    fputs(is_formula ? "\"'" : needs_quotes ? "\"" : "", stream);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        pi_write_text(stream, text, quote);
        fputs("\"\"", stream);
    }
    pi_write_text(stream, text, text + strlen(text));
    fputs(needs_quotes ? "\"" : "", stream);
}
