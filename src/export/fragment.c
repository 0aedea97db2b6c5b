#include "export/page_data.h"

/* Bytes of a string. Kernels' names run to kilobytes, and differ within the first few hundred. */
#define LONGEST_STRING 2000

/* Drop the layout, cut long strings, and leave no "<" that could end the element. */
static void squeeze(const char *text, FILE *stream)
{
    bool is_quoted = false;
    size_t length = 0;
    for (size_t size; *text; text += size) {
        size = !is_quoted ? 1 : *text == '\\' ? (text[1] == 'u' ? 6 : 2) : 1;
        while ((text[size] & 0xC0) == 0x80)
            size++;
        if (*text == '"') {
            fputs(length > LONGEST_STRING ? "…\"" : "\"", stream);
            is_quoted = !is_quoted;
            length = 0;
        } else if (is_quoted ? (length += size) > LONGEST_STRING : *text <= ' ') {
            continue;
        } else if (*text == '<') {
            fputs("\\u003c", stream);
        } else {
            for (size_t i = 0; i < size; i++)
                putc_unlocked(text[i], stream);
        }
    }
}

static bool render(struct pi_fragment *fragment, pi_fragment_writer *write, void *context,
                   size_t most)
{
    free(fragment->text);
    *fragment = (struct pi_fragment){0};
    struct pi_fragment loose = {0};
    struct pi_json_writer json = {.stream = open_memstream(&loose.text, &loose.size)};
    bool succeeded = json.stream && write(&json, context, most) && !ferror(json.stream);
    succeeded = json.stream && fclose(json.stream) == 0 && succeeded && loose.text;
    FILE *stream = succeeded ? open_memstream(&fragment->text, &fragment->size) : NULL;
    if (stream)
        squeeze(loose.text, stream);
    free(loose.text);
    succeeded = stream && !ferror(stream);
    return stream && fclose(stream) == 0 && succeeded && fragment->text;
}

bool pi_fit_fragment(struct pi_fragment *fragment, pi_fragment_writer *write, void *context,
                     size_t most, size_t room)
{
    while (render(fragment, write, context, most)) {
        if (fragment->size <= room || most <= 1)
            return true;
        most = (size_t)pi_at_least(0.9 * (double)most * (double)room / (double)fragment->size, 1);
    }
    return false;
}

bool pi_write_fragment(FILE *stream, const char *before, pi_fragment_writer *write, void *context,
                       size_t most, size_t room)
{
    struct pi_fragment fragment = {0};
    bool succeeded = pi_fit_fragment(&fragment, write, context, most, room);
    if (succeeded)
        fprintf(stream, "%s%s", before, fragment.text);
    free(fragment.text);
    return succeeded;
}
