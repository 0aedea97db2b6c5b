/* Writes indented JSON. `key` is NULL inside an array and at the top. */
#ifndef PI_BASE_JSON_WRITER_H
#define PI_BASE_JSON_WRITER_H

#include "base/output.h"

/* Start from {stream}. */
struct pi_json_writer {
    FILE *stream;
    int depth;
    bool has_members; /* The innermost open object or array. */
};

/* `bracket` is '{' or '[', and then '}' or ']'. */
void pi_json_open(struct pi_json_writer *writer, const char *key, char bracket);
void pi_json_close(struct pi_json_writer *writer, char bracket);

/* A NULL text is null. */
void pi_json_put_string(struct pi_json_writer *writer, const char *key, const char *text);
void pi_json_put_integer(struct pi_json_writer *writer, const char *key, int64_t value);
void pi_json_put_integer_or_null(struct pi_json_writer *writer, const char *key, int64_t value,
                                 bool is_known);
void pi_json_put_share(struct pi_json_writer *writer, const char *key, double share);
void pi_json_put_boolean(struct pi_json_writer *writer, const char *key, bool value);

#endif
