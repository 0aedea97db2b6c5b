#include "record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define HEADING_SIZE 4096
#define HEADING_END ",\n\"traceEvents\":[\n"

static void put_bytes(struct pi_draft *draft, const char *bytes, size_t length)
{
    if (!PI_RESERVE(&draft->bytes, draft->bytes.count + length + 1)) {
        draft->lacks_memory = true;
        return;
    }
    memcpy(draft->bytes.items + draft->bytes.count, bytes, length);
    draft->bytes.count += length;
    draft->bytes.items[draft->bytes.count] = '\0';
}

void pi_put(struct pi_draft *draft, const char *json)
{
    put_bytes(draft, json, strlen(json));
}

static void put_number(struct pi_draft *draft, const char *before, int64_t value, int decimals)
{
    char digits[24];
    char *at = digits + sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (int place = 0; rest > 0 || place <= decimals; place++, rest /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (value < 0)
        *--at = '-';
    pi_put(draft, before);
    put_bytes(draft, at, (size_t)(digits + sizeof digits - at));
}

void pi_put_integer(struct pi_draft *draft, const char *before, int64_t value)
{
    put_number(draft, before, value, 0);
}

void pi_put_thousandths(struct pi_draft *draft, const char *before, int64_t value)
{
    put_number(draft, before, value, 3);
}

void pi_put_string(struct pi_draft *draft, const char *before, const char *text)
{
    pi_put(draft, before);
    put_bytes(draft, "\"", 1);
    for (const char *end = text + strlen(text); text < end;) {
        const char *plain = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        put_bytes(draft, plain, (size_t)(text - plain));
        if (text == end)
            break;
        uint32_t character = 0;
        size_t length = pi_utf8_decode(text, end, &character);
        char escape[16];
        snprintf(escape, sizeof escape, "\\u%04x", length ? character : PI_REPLACEMENT_CHARACTER);
        if (length > 1)
            put_bytes(draft, text, length);
        else
            pi_put(draft, escape);
        text += length + (length == 0);
    }
    put_bytes(draft, "\"", 1);
}

void pi_trace_file_init(struct pi_trace_file *file, const char *path)
{
    /* The closest of a few pairs of readings: the thread may be interrupted between two. */
    int64_t offset = INT64_MIN;
    for (int i = 0; i < 4; i++) {
        int64_t wall = pi_wall_time();
        offset = pi_max(offset, wall - pi_steady_time());
    }
    *file = (struct pi_trace_file){.path = pi_format_path("%s", path), .clock_offset = offset};
}

void pi_trace_file_deinit(struct pi_trace_file *file)
{
    free(file->events.bytes.items);
    file->events = (struct pi_draft){0};
}

struct pi_draft *pi_begin_event(struct pi_trace_file *file, const char *phase, const char *category,
                                const char *name, int64_t process, int64_t thread, int64_t time)
{
    struct pi_draft *draft = &file->events;
    pi_put_string(draft, file->has_events ? ",\n{\"ph\":" : "{\"ph\":", phase);
    file->has_events = true;
    pi_put_string(draft, ",\"cat\":", category);
    pi_put_string(draft, ",\"name\":", name);
    pi_put_integer(draft, ",\"pid\":", process);
    pi_put_integer(draft, ",\"tid\":", thread);
    pi_put_thousandths(draft, ",\"ts\":", time);
    return draft;
}

static void draft_heading(struct pi_draft *draft, const struct pi_trace_file *file,
                          const struct pi_trace_heading *heading)
{
    pi_put_integer(draft, "{\"schemaVersion\":1,\n\"recording\":{\"format\":", PI_RECORDING_FORMAT);
    pi_put_string(draft, ",\"content\":", heading->content);
    pi_put_integer(draft, ",\"process\":", heading->process);
    pi_put_integer(draft, ",\"lost_events\":", (int64_t)heading->lost_events);
    pi_put(draft, heading->own_members ? heading->own_members : "");
    pi_put_string(draft, "},\n\"host_name\":", pi_own_host().text);
    pi_put_integer(draft, ",\n\"baseTimeNanoseconds\":", file->clock_offset);
    if (heading->place.rank >= 0) {
        pi_put_integer(draft, ",\n\"distributedInfo\":{\"rank\":", heading->place.rank);
        pi_put_integer(draft, ",\"world_size\":", heading->place.count);
        pi_put(draft, "}");
    }
    size_t room = HEADING_SIZE - strlen(HEADING_END);
    if (heading->members && draft->bytes.count + strlen(heading->members) <= room)
        pi_put(draft, heading->members);
    while (draft->bytes.count < room && !draft->lacks_memory)
        pi_put(draft, " ");
    pi_put(draft, HEADING_END);
}

/* Returns an errno. */
static int write_at(int descriptor, const struct pi_draft *draft, int64_t offset)
{
    if (draft->lacks_memory)
        return ENOMEM;
    for (size_t done = 0; done < draft->bytes.count;) {
        ssize_t count = pwrite(descriptor, draft->bytes.items + done, draft->bytes.count - done,
                               (off_t)offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

/* Another writer may have put a file in its place. */
static bool is_still_ours(const struct pi_trace_file *file, int descriptor)
{
    return lseek(descriptor, 0, SEEK_END) == file->size;
}

bool pi_trace_file_flush(struct pi_trace_file *file, const struct pi_trace_heading *heading,
                         bool is_last)
{
    if (is_last)
        pi_put(&file->events, "\n]}\n");
    int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (file->size == 0 ? O_CREAT | O_EXCL : 0);
    int descriptor = file->failure ? -1 : open(file->path.text, flags, 0666);
    /* The job may have used up its descriptors for a moment. */
    if (descriptor < 0 && !file->failure && errno == EMFILE && !is_last &&
        file->events.bytes.count < 16 * PI_MIB)
        return true;
    if (descriptor < 0 && !file->failure)
        file->failure = errno;
    if (descriptor >= 0 && !is_still_ours(file, descriptor)) {
        close(descriptor);
        file->failure = ESTALE;
    } else if (descriptor >= 0) {
        struct pi_draft draft = {0};
        draft_heading(&draft, file, heading);
        file->failure = write_at(descriptor, &draft, 0);
        free(draft.bytes.items);
        bool is_useless = file->failure && file->size == 0;
        file->size = pi_max(file->size, HEADING_SIZE);
        if (!file->failure)
            file->failure = write_at(descriptor, &file->events, file->size);
        file->size += (int64_t)file->events.bytes.count;
        if (close(descriptor) != 0 && !file->failure && errno != EINTR)
            file->failure = errno;
        if (is_useless)
            unlink(file->path.text);
    }
    file->events.bytes.count = 0;
    return !file->failure;
}
