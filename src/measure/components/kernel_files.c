#include "measure/components/kernel_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <profileinsight/measure.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpu/files.h"

static atomic_uint_least64_t process_bytes;
static _Thread_local uint64_t thread_bytes;

const char *pi_machine_root(void)
{
    const char *root = pi_setting_get("SYSROOT");
    return root ? root : "";
}

struct pi_error *pi_set_machine_root(const char *folder)
{
    int descriptor = pi_open_folder(AT_FDCWD, folder);
    if (descriptor < 0)
        return pi_error_in_file(pi_error_create(PI_ERROR_IO, NULL, "%s", strerror(errno)), folder);
    close(descriptor);
    return pi_setting_set("SYSROOT", folder);
}

bool pi_find_machine_files(const char *pattern, glob_t *found)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", pi_machine_root(), pattern);
    return glob(path, 0, NULL, found) == 0;
}

ssize_t pi_read_uncounted(int descriptor, void *bytes, size_t size)
{
    ssize_t count = read(descriptor, bytes, size);
    if (count > 0) {
        process_bytes += (uint64_t)count;
        thread_bytes += (uint64_t)count;
    }
    return count;
}

uint64_t pi_uncounted_bytes(bool of_thread)
{
    return of_thread ? thread_bytes : process_bytes;
}

bool pi_read_kernel_text(const char *path, char *text, size_t size)
{
    int descriptor = pi_open_file(AT_FDCWD, path);
    pi_tidy_text(text, descriptor < 0 ? 0 : pi_read_uncounted(descriptor, text, size - 1));
    pi_close_file(descriptor);
    return text[0] != '\0';
}

double pi_read_kernel_number(const char *path, const char *key)
{
    char text[PI_PAGE_TEXT];
    return pi_read_kernel_text(path, text, sizeof text) ? pi_leading_number(pi_after_key(text, key))
                                                        : NAN;
}
