#include "base/json_writer.h"

#include <inttypes.h>

static void begin_member(struct pi_json_writer *writer, const char *key)
{
    if (writer->depth > 0)
        fprintf(writer->stream, "%s\n%*s", writer->has_members ? "," : "", 2 * writer->depth, "");
    if (key)
        fprintf(writer->stream, "\"%s\": ", key);
    writer->has_members = true;
}

void pi_json_open(struct pi_json_writer *writer, const char *key, char bracket)
{
    begin_member(writer, key);
    fputc(bracket, writer->stream);
    writer->depth++;
    writer->has_members = false;
}

void pi_json_close(struct pi_json_writer *writer, char bracket)
{
    writer->depth--;
    if (writer->has_members)
        fprintf(writer->stream, "\n%*s", 2 * writer->depth, "");
    fprintf(writer->stream, "%c%s", bracket, writer->depth == 0 ? "\n" : "");
    writer->has_members = true;
}

void pi_json_put_string(struct pi_json_writer *writer, const char *key, const char *text)
{
    begin_member(writer, key);
    pi_write_json_string(writer->stream, text);
}

void pi_json_put_integer(struct pi_json_writer *writer, const char *key, int64_t value)
{
    begin_member(writer, key);
    fprintf(writer->stream, "%" PRId64, value);
}

void pi_json_put_integer_or_null(struct pi_json_writer *writer, const char *key, int64_t value,
                                 bool is_known)
{
    if (is_known)
        pi_json_put_integer(writer, key, value);
    else
        pi_json_put_string(writer, key, NULL);
}

void pi_json_put_share(struct pi_json_writer *writer, const char *key, double share)
{
    begin_member(writer, key);
    pi_write_share(writer->stream, share);
}

void pi_json_put_boolean(struct pi_json_writer *writer, const char *key, bool value)
{
    begin_member(writer, key);
    fputs(value ? "true" : "false", writer->stream);
}
