#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file compressed twice is an ordinary slip; more is a file that unpacks to itself. */
#define MAX_LAYERS 4

struct file_source {
    struct pi_source base;
    int descriptor;
};

struct memory_source {
    struct pi_source base;
    const char *next;
    size_t left;
};

static struct pi_error *io_error(const char *action)
{
    int cause = errno;
    char reason[128] = "unknown error";
    (void)strerror_r(cause, reason, sizeof reason);
    const char *hint = cause == EACCES ? "check its permissions" : "check the path";
    return pi_error_create(PI_ERROR_IO, hint, "cannot %s it: %s", action, reason);
}

void *pi_source_create_layer(size_t size, struct pi_source *inner)
{
    struct pi_source *layer = calloc(1, size);
    if (layer) {
        layer->inner = inner;
        layer->descriptor = -1;
    }
    return layer;
}

void pi_source_close(struct pi_source *source)
{
    while (source) {
        struct pi_source *inner = source->inner;
        if (source->release)
            source->release(source);
        free(source);
        source = inner;
    }
}

static struct pi_error *read_file(struct pi_source *source, char *buffer, size_t size, size_t *got)
{
    ssize_t count;
    do
        count = read(((struct file_source *)source)->descriptor, buffer, size);
    while (count < 0 && errno == EINTR);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? io_error("read") : NULL;
}

static void release_file(struct pi_source *source)
{
    close(((struct file_source *)source)->descriptor);
}

static struct pi_error *read_memory(struct pi_source *source, char *buffer, size_t size,
                                    size_t *got)
{
    struct memory_source *memory = (struct memory_source *)source;
    *got = pi_min_size(size, memory->left);
    memcpy(buffer, memory->next, *got);
    memory->next += *got;
    memory->left -= *got;
    return NULL;
}

static struct pi_error *fill(struct pi_source *source, char *buffer, size_t size, size_t *got)
{
    for (size_t count = 1; *got < size && count > 0; *got += count) {
        struct pi_error *error = source->read(source, buffer + *got, size - *got, &count);
        if (error)
            return error;
    }
    return NULL;
}

struct pi_error *pi_source_peek(struct pi_source *source)
{
    if (source->peeked)
        return NULL;
    source->peeked = true;
    return fill(source, source->head, sizeof source->head, &source->head_size);
}

struct pi_error *pi_source_read(struct pi_source *source, char *buffer, size_t size, size_t *got)
{
    *got = 0;
    if (source->position < source->head_size) {
        *got = pi_min_size(size, source->head_size - source->position);
        memcpy(buffer, source->head + source->position, *got);
    }
    struct pi_error *error = fill(source, buffer, size, got);
    source->position += *got;
    return error;
}

struct pi_error *pi_source_read_at(const struct pi_source *source, uint64_t offset, char *buffer,
                                   size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        ssize_t count =
            pread(source->descriptor, buffer + *got, size - *got, (off_t)(offset + *got));
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return io_error("read");
    }
    return NULL;
}

struct pi_error *pi_source_refill(struct pi_source *inner, struct pi_source_input *input)
{
    size_t kept = input->size - input->used;
    memmove(input->bytes, input->bytes + input->used, kept);
    size_t got;
    struct pi_error *error =
        pi_source_read(inner, input->bytes + kept, sizeof input->bytes - kept, &got);
    input->used = 0;
    input->size = kept + got;
    return error;
}

enum pi_source_ending pi_source_ending(const struct pi_source *source)
{
    enum pi_source_ending worst = PI_SOURCE_WHOLE;
    for (; source; source = source->inner)
        worst = source->ending > worst ? source->ending : worst;
    return worst;
}

const struct pi_source *pi_source_stored(const struct pi_source *source)
{
    while (source->inner)
        source = source->inner;
    return source;
}

static bool begins(const struct pi_source *source, const char *magic, size_t size)
{
    return source->head_size >= size && memcmp(source->head, magic, size) == 0;
}

static bool is_zstd(const struct pi_source *source)
{
    /* pzstd begins with a skippable frame. */
    return begins(source, "\x28\xb5\x2f\xfd", 4) || begins(source, "\x50\x2a\x4d\x18", 4);
}

/* Without a byte order mark, ASCII shows as every other byte being zero. */
static bool is_utf16(const struct pi_source *source, bool big_endian)
{
    const char *high = source->head + !big_endian;
    const char *low = source->head + big_endian;
    return begins(source, big_endian ? "\xfe\xff" : "\xff\xfe", 2) ||
           (source->head_size >= 4 && low[0] && !high[0] && low[2] && !high[2]);
}

static struct pi_error *unwrap(struct pi_source **source)
{
    struct pi_error *error = pi_source_peek(*source);
    for (int layers = 0; !error && layers < MAX_LAYERS; layers++) {
        if (begins(*source, "\x1f\x8b", 2))
            error = pi_source_add_gzip(source);
        else if (is_zstd(*source))
            error = pi_source_add_zstd(source);
        else if (is_utf16(*source, false) || is_utf16(*source, true))
            error = pi_source_add_utf16(source, is_utf16(*source, true));
        else
            break;
        if (!error)
            error = pi_source_peek(*source);
    }
    if (error) {
        pi_source_close(*source);
        *source = NULL;
    }
    return error;
}

struct pi_error *pi_source_open(const char *path, struct pi_source **out)
{
    *out = NULL;
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return io_error("open");
    struct file_source *file = pi_source_create_layer(sizeof *file, NULL);
    if (!file) {
        close(descriptor);
        return pi_error_no_memory();
    }
    file->base.read = read_file;
    file->base.release = release_file;
    file->descriptor = descriptor;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        lseek(descriptor, 0, SEEK_CUR) == 0) {
        file->base.descriptor = descriptor;
        file->base.size = (uint64_t)status.st_size;
    }
    *out = &file->base;
    return unwrap(out);
}

struct pi_error *pi_source_open_memory(const void *bytes, size_t size, struct pi_source **out)
{
    struct memory_source *memory = pi_source_create_layer(sizeof *memory, NULL);
    *out = (struct pi_source *)memory;
    if (!memory)
        return pi_error_no_memory();
    memory->base.read = read_memory;
    memory->base.size = size;
    memory->next = bytes;
    memory->left = size;
    return unwrap(out);
}
