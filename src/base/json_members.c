#include "base/json_members.h"

#include "base/text.h"

struct pi_json_value pi_json_of(const char *text)
{
    const char *end = text ? text + strlen(text) : NULL;
    text = text ? pi_json_skip_space(text, end) : NULL;
    return (struct pi_json_value){text, text ? (uint32_t)(end - text) : 0, PI_JSON_COMPOSITE};
}

/* A value that follows one of the marks. */
static bool take_after(const char **at, const char *end, const char *marks,
                       struct pi_json_value *value)
{
    *at = pi_json_skip_space(*at, end);
    if (*at == end || !**at || !strchr(marks, **at))
        return false;
    *at = pi_json_skip_space(*at + 1, end);
    uint32_t repairs = 0;
    return *at < end && **at != ']' && **at != '}' &&
           pi_json_scan_value(at, end, value, &repairs) == PI_SCAN_OK;
}

bool pi_json_next(struct pi_json_value *rest, struct pi_json_value *key,
                  struct pi_json_value *value)
{
    if (!rest->text || rest->type != PI_JSON_COMPOSITE)
        return false;
    const char *at = rest->text;
    const char *end = at + rest->length;
    if (key ? !take_after(&at, end, "{,", key) || !take_after(&at, end, ":", value)
            : !take_after(&at, end, "[,", value))
        return false;
    *rest = (struct pi_json_value){at, (uint32_t)(end - at), PI_JSON_COMPOSITE};
    return true;
}

struct pi_json_value pi_json_at(struct pi_json_value object, const char *path)
{
    struct pi_json_value key;
    struct pi_json_value value;
    size_t length = strcspn(path, ".");
    while (pi_json_next(&object, &key, &value)) {
        if (key.length != length || memcmp(key.text, path, length) != 0)
            continue;
        if (!path[length])
            return value;
        object = value;
        path += length + 1;
        length = strcspn(path, ".");
    }
    return (struct pi_json_value){0};
}

int64_t pi_json_whole(struct pi_json_value value, int64_t otherwise)
{
    uint64_t wrapped = 0;
    uint32_t digits = 0;
    for (; value.text && digits < value.length && pi_is_digit(value.text[digits]); digits++)
        wrapped = wrapped * 10 + (uint64_t)(value.text[digits] - '0');
    if (digits > 0 && digits == value.length && digits <= 20)
        return (int64_t)wrapped;
    int64_t number;
    return value.text && pi_json_integer(&value, &number) ? number : otherwise;
}

const char *pi_json_text(struct pi_json_value value, pi_json_buffer *buffer)
{
    if (!value.text || !pi_json_is_string(&value))
        return "";
    if (!PI_RESERVE(buffer, (size_t)value.length * PI_JSON_DECODED_GROWTH + 1))
        return NULL;
    buffer->items[pi_json_decode(&value, buffer->items)] = '\0';
    return buffer->items;
}
