#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): nftw
#include "support.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json_scan.h"

static char scratch_folder[4096];

void stop_test(const char *condition, const char *file, int line)
{
    fail_msg("%s:%d: %s", file, line, condition);
    abort();
}

void assert_contains(const char *text, const char *part)
{
    require(text);
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

void assert_no_error(struct pi_error *error)
{
    if (error)
        print_error("%s\n", pi_error_message(error));
    pi_error_destroy(error);
    require(!error);
}

void assert_error(struct pi_error *error, enum pi_error_code code, const char *message_part)
{
    require(error);
    assert_contains(pi_error_message(error), message_part);
    assert_int_equal(pi_error_code(error), code);
    pi_error_destroy(error);
}

FILE *buffer_open(struct buffer *buffer)
{
    buffer->stream = open_memstream(&buffer->bytes, &buffer->size);
    require(buffer->stream);
    return buffer->stream;
}

char *buffer_close(struct buffer *buffer)
{
    require(fclose(buffer->stream) == 0);
    return buffer->bytes;
}

void put_repeated(FILE *stream, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fputs(text, stream);
}

char *padded(const char *text)
{
    char *copy = calloc(strlen(text) + PI_JSON_PADDING, 1);
    require(copy);
    return memcpy(copy, text, strlen(text) + 1);
}

int enter_scratch_folder(void **state __attribute__((unused)))
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/profileinsight-test-XXXXXX",
             parent && *parent == '/' ? parent : "/tmp");
    return mkdtemp(scratch_folder) ? chdir(scratch_folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
    return remove(path);
}

int leave_scratch_folder(void **state __attribute__((unused)))
{
    return chdir("/") == 0 ? nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char folder[256];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "wb");
    require(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text_file(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}
