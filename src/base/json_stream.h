/* Walking through JSON of any size from start to end, with only one value in memory. */
#ifndef PI_BASE_JSON_STREAM_H
#define PI_BASE_JSON_STREAM_H

#include "base/json_members.h"
#include "base/source.h"

/* Starts zeroed but for `source`. Once it has stopped, every function gives false. */
struct pi_json_stream {
    struct pi_source *source;
    struct pi_error *error;
    bool has_stopped; /* At an error, at the source's end, or at text that is no JSON. */
    uint64_t repairs;

    /* Its own. */
    pi_json_buffer text;
    size_t used;
    bool has_ended;
};

/* Returns its error, or NULL. */
struct pi_error *pi_json_stream_close(struct pi_json_stream *stream);

/* The next byte that is no space, which stays unread; or 0. */
char pi_json_stream_peek(struct pi_json_stream *stream);

/* Step into the next value if it opens with this bracket, and otherwise over it. */
bool pi_json_stream_enter(struct pi_json_stream *stream, char bracket);

/* On to the next element of an array; or, giving false, out of the array. */
bool pi_json_stream_next(struct pi_json_stream *stream);

/* A longer one is cut short. */
struct pi_json_key {
    char text[32];
};

/* The same for an object: on to the next member's value. */
bool pi_json_stream_next_member(struct pi_json_stream *stream, struct pi_json_key *key);

/* These three pass one value. Its text is valid until the stream is next used. */
bool pi_json_stream_take(struct pi_json_stream *stream, struct pi_json_value *value);
/* Only at '{'. */
bool pi_json_stream_take_record(struct pi_json_stream *stream, struct pi_json_scanner *scanner,
                                struct pi_json_record *record);
void pi_json_stream_skip(struct pi_json_stream *stream);

#endif
