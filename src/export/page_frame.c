/* Fills the template that the build makes of web/. */
#include "export/page_data.h"

/* With a NUL. */
extern const unsigned char pi_page_template[];

/* Write the template up to the marker, and move past it. */
static bool write_until(FILE *stream, const char **template, const char *marker)
{
    const char *found = strstr(*template, marker);
    if (!found)
        return false;
    fwrite(*template, 1, (size_t)(found - *template), stream);
    *template = found + strlen(marker);
    return true;
}

static bool write_escaped(FILE *stream, pi_page_writer *write, const void *context)
{
    struct pi_fragment words = {0};
    FILE *memory = open_memstream(&words.text, &words.size);
    if (!memory)
        return false;
    bool succeeded = write(memory, context);
    succeeded = fclose(memory) == 0 && succeeded && words.text;
    for (const char *at = words.text; succeeded && *at; at++)
        if (strchr("<>&\"'", *at))
            fprintf(stream, "&#%d;", *at);
        else
            fputc(*at, stream);
    free(words.text);
    return succeeded;
}

static bool write_title(FILE *stream, const void *title)
{
    pi_write_fitted(stream, title, 4 * PI_SCREEN_WIDTH);
    return true;
}

struct pi_error *pi_fill_page(const char *title, pi_page_writer *write_text,
                              pi_page_writer *write_data, const void *context, FILE *stream)
{
    const char *template = (const char *)pi_page_template;
    bool succeeded =
        write_until(stream, &template, "@PI_TITLE@") && write_escaped(stream, write_title, title) &&
        write_until(stream, &template, "@PI_TEXT@") && write_escaped(stream, write_text, context) &&
        write_until(stream, &template, "@PI_DATA@");
    fprintf(stream, "{\"schema\":%d,\"version\":\"%s\",", PI_SCHEMA, pi_version());
    succeeded = succeeded && write_data(stream, context);
    fprintf(stream, "}%s", template);
    return pi_error_unless_allocated(succeeded);
}
