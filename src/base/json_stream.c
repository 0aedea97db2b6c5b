#include "base/json_stream.h"

#define READ_SIZE (256 * PI_KIB)
#define LONGEST_VALUE (16 * PI_MIB)

struct pi_error *pi_json_stream_close(struct pi_json_stream *stream)
{
    free(stream->text.items);
    return stream->error;
}

/* Keeps what is unread, and at least doubles it, so that a long value takes linear time. */
static bool read_more(struct pi_json_stream *stream)
{
    size_t kept = stream->text.count - stream->used;
    size_t wanted = kept > READ_SIZE ? kept : READ_SIZE;
    stream->has_stopped |= stream->has_ended;
    if (stream->has_stopped)
        return false;
    if (kept >= LONGEST_VALUE)
        stream->error = pi_error_create(PI_ERROR_LIMIT, "export it again, or copy it again",
                                        "a string or record in it is longer than %zu MiB",
                                        LONGEST_VALUE / PI_MIB);
    else if (!PI_RESERVE(&stream->text, kept + wanted + PI_JSON_PADDING))
        stream->error = pi_error_no_memory();
    size_t got = 0;
    if (!stream->error) {
        memmove(stream->text.items, stream->text.items + stream->used, kept);
        stream->error = pi_source_read(stream->source, stream->text.items + kept, wanted, &got);
        memset(stream->text.items + kept + got, 0, PI_JSON_PADDING);
        stream->used = 0;
        stream->text.count = kept + got;
    }
    stream->has_ended = got < wanted;
    stream->has_stopped = stream->error != NULL;
    return !stream->has_stopped;
}

char pi_json_stream_peek(struct pi_json_stream *stream)
{
    while (!stream->has_stopped && (stream->used < stream->text.count || read_more(stream))) {
        for (; stream->used < stream->text.count; stream->used++) {
            char c = stream->text.items[stream->used];
            stream->has_stopped = c == '\0';
            if (!pi_json_is_space(c))
                return c;
        }
    }
    return '\0';
}

/* A record with a scanner, and any value without. */
static bool take(struct pi_json_stream *stream, struct pi_json_scanner *scanner,
                 struct pi_json_record *record, struct pi_json_value *value)
{
    while (pi_json_stream_peek(stream)) {
        const char *begin = stream->text.items + stream->used;
        const char *end = stream->text.items + stream->text.count;
        const char *at = begin;
        uint32_t repairs = 0;
        enum pi_scan status = scanner ? pi_json_scan_object(scanner, &at, end, record)
                                      : pi_json_scan_value(&at, end, value, &repairs);
        if (status == PI_SCAN_OK && at > begin) {
            stream->repairs += scanner ? record->repairs : repairs;
            stream->used += (size_t)(at - begin);
            return true;
        }
        stream->has_stopped = status != PI_SCAN_INCOMPLETE || !read_more(stream);
    }
    return false;
}

bool pi_json_stream_take(struct pi_json_stream *stream, struct pi_json_value *value)
{
    return take(stream, NULL, NULL, value);
}

bool pi_json_stream_take_record(struct pi_json_stream *stream, struct pi_json_scanner *scanner,
                                struct pi_json_record *record)
{
    return take(stream, scanner, record, NULL);
}

void pi_json_stream_skip(struct pi_json_stream *stream)
{
    uint64_t depth = 0;
    do {
        char c = pi_json_stream_peek(stream);
        bool opens = c == '[' || c == '{';
        bool closes = c == ']' || c == '}';
        struct pi_json_value ignored;
        if (opens || (depth > 0 && (closes || c == ',' || c == ':'))) {
            depth = depth + opens - closes;
            stream->used++;
        } else {
            pi_json_stream_take(stream, &ignored);
        }
    } while (depth > 0 && !stream->has_stopped);
}

static bool pass(struct pi_json_stream *stream, char c)
{
    bool is_next = pi_json_stream_peek(stream) == c;
    stream->used += is_next;
    return is_next;
}

bool pi_json_stream_enter(struct pi_json_stream *stream, char bracket)
{
    if (pass(stream, bracket))
        return true;
    pi_json_stream_skip(stream);
    return false;
}

bool pi_json_stream_next(struct pi_json_stream *stream)
{
    pass(stream, ',');
    return !pass(stream, ']') && !stream->has_stopped;
}

bool pi_json_stream_next_member(struct pi_json_stream *stream, struct pi_json_key *key)
{
    struct pi_json_value value;
    pass(stream, ',');
    if (pass(stream, '}') || !pi_json_stream_take(stream, &value))
        return false;
    *key = (struct pi_json_key){0};
    memcpy(key->text, value.text, pi_min_size(value.length, sizeof key->text - 1));
    if (!pi_json_is_string(&value) || !pass(stream, ':'))
        stream->has_stopped = true;
    return !stream->has_stopped;
}
