/* UTF-16, as PowerShell's redirection writes it. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/source.h"

struct utf16_source {
    struct pi_source base;
    iconv_t converter;
    struct pi_source_input input;
    size_t output_used;
    size_t output_size;
    char output[128 * PI_KIB]; /* Holds a whole input, which grows by half at most. */
};

static struct pi_error *convert_more(struct utf16_source *utf16)
{
    struct pi_source_input *input = &utf16->input;
    struct pi_error *error = pi_source_refill(utf16->base.inner, input);
    char *from = input->bytes;
    char *to = utf16->output;
    size_t from_left = input->size;
    size_t to_left = sizeof utf16->output;
    while (iconv(utf16->converter, &from, &from_left, &to, &to_left) == (size_t)-1 &&
           errno == EILSEQ) {
        /* Half a surrogate pair becomes a stray byte, which readers replace and count. */
        *to++ = '\xff';
        to_left--;
        from += 2;
        from_left -= 2;
    }
    input->used = input->size - from_left;
    utf16->output_used = 0;
    utf16->output_size = sizeof utf16->output - to_left;
    return error;
}

static struct pi_error *read_utf16(struct pi_source *source, char *buffer, size_t size, size_t *got)
{
    struct utf16_source *utf16 = (struct utf16_source *)source;
    struct pi_error *error = utf16->output_used == utf16->output_size ? convert_more(utf16) : NULL;
    *got = pi_min_size(size, utf16->output_size - utf16->output_used);
    memcpy(buffer, utf16->output + utf16->output_used, *got);
    utf16->output_used += *got;
    return error;
}

static void release(struct pi_source *source)
{
    iconv_close(((struct utf16_source *)source)->converter);
}

struct pi_error *pi_source_add_utf16(struct pi_source **source, bool big_endian)
{
    struct utf16_source *utf16 = pi_source_create_layer(sizeof *utf16, *source);
    if (!utf16)
        return pi_error_no_memory();
    *source = &utf16->base;
    utf16->converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)utf16->converter == -1)
        return pi_error_create(PI_ERROR_FORMAT, "save it as UTF-8",
                               "it is UTF-16, for which this system has no converter");
    utf16->base.read = read_utf16;
    utf16->base.release = release;
    return NULL;
}
