/* Looking into a JSON value that is in memory. A value whose text is NULL stands for "absent". */
#ifndef PI_BASE_JSON_MEMBERS_H
#define PI_BASE_JSON_MEMBERS_H

#include "base/json_value.h"
#include "base/vector.h"

/* An object or array that was stored as text, which may be NULL. */
struct pi_json_value pi_json_of(const char *text);

/*
 * Take the first member off an object, or with `key` NULL the first element off an array.
 * False at the end, and at the first fault.
 */
bool pi_json_next(struct pi_json_value *rest, struct pi_json_value *key,
                  struct pi_json_value *value);

/* `path` is a key, or keys joined by dots. */
struct pi_json_value pi_json_at(struct pi_json_value object, const char *path);

/* Also for ids beyond PI_JSON_LARGEST, which wrap around. */
int64_t pi_json_whole(struct pi_json_value value, int64_t otherwise);

static inline int64_t pi_json_whole_at(struct pi_json_value object, const char *path,
                                       int64_t otherwise)
{
    return pi_json_whole(pi_json_at(object, path), otherwise);
}

typedef PI_VECTOR(char) pi_json_buffer;

/* Decoded into the buffer. "" for what is no string, and NULL when memory runs out. */
const char *pi_json_text(struct pi_json_value value, pi_json_buffer *buffer);

#endif
