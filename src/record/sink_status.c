/* What a process of the job tells `record`. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for dladdr1()
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/sink_parts.h"

#define MOST_NOTES 20

static struct pi_path folder;

static void find_folder(void)
{
    const char *path = getenv(PI_RECORD_FOLDER);
    if (path)
        folder = pi_format_path("%s", path);
}

const char *pi_recording_folder(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_folder);
    return folder.text;
}

bool pi_sink_is_left_to_pytorch(void)
{
    return pi_variable_number(PI_RECORD_PYTORCH) == getpid();
}

static void tell(const char *word, const char *format, va_list arguments) PI_PRINTF(2, 0);
static void tell(const char *word, const char *format, va_list arguments)
{
    if (!*pi_recording_folder())
        return;
    int saved_errno = errno;
    char line[1024];
    size_t length = (size_t)snprintf(line, sizeof line, "%s", word);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    length = strcspn(line, "\n");
    line[length++] = '\n';
    struct pi_path name = pi_format_path("%s-%d.status", pi_own_host().text, getpid());
    int descriptor = open(pi_control_file(folder.text, name.text).text,
                          O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor >= 0) {
        /* Passing the limit on a file's size would kill the job. If this fails, nobody is told. */
        struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(RLIMIT_FSIZE, &limit);
        bool fits = (rlim_t)lseek(descriptor, 0, SEEK_END) + 2 * length < limit.rlim_cur;
        while (fits && write(descriptor, line, length) < 0 && errno == EINTR)
            continue;
        close(descriptor);
    }
    errno = saved_errno;
}

void pi_tell_launcher(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell("", format, arguments);
    va_end(arguments);
}

void pi_tell_site(const void *caller)
{
    Dl_info symbol;
    struct link_map *file;
    struct pi_path path;
    if (dladdr1(caller, &symbol, (void **)&file, RTLD_DL_LINKMAP) &&
        realpath(*file->l_name ? file->l_name : "/proc/self/exe", path.text))
        pi_tell_launcher("site %" PRIuPTR " %" PRIuPTR " %s", (uintptr_t)caller,
                         (uintptr_t)caller - file->l_addr, path.text);
}

void pi_sink_note(const char *format, ...)
{
    static atomic_int count;
    if (count >= MOST_NOTES)
        return;
    count++;
    va_list arguments;
    va_start(arguments, format);
    tell("note ", format, arguments);
    va_end(arguments);
}
