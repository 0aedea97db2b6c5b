#include "measure/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/output.h"
#include "measure/process.h"

#define MOST_WARNINGS 64
#define LOWEST_SPARE 200 /* Clear of the descriptors that a job opens or is given. */

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

void pi_shelter_enter(struct pi_shelter *shelter)
{
    shelter->saved_errno = errno;
    shelter->has_entered = pi_measure_enter();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter->cancel_state);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < PI_COUNT(write_signals); i++)
        sigaddset(&blocked, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &shelter->mask);
    sigpending(&shelter->pending);
    shelter->locale = newlocale(LC_ALL_MASK, "C", NULL);
    shelter->saved_locale = uselocale(shelter->locale);
}

void pi_shelter_leave(struct pi_shelter *shelter)
{
    uselocale(shelter->saved_locale);
    if (shelter->locale)
        freelocale(shelter->locale);
    for (size_t i = 0; i < PI_COUNT(write_signals); i++) {
        sigset_t raised;
        sigemptyset(&raised);
        sigaddset(&raised, write_signals[i]);
        if (!sigismember(&shelter->pending, write_signals[i]))
            sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &shelter->mask, NULL);
    pthread_setcancelstate(shelter->cancel_state, NULL);
    if (shelter->has_entered)
        pi_measure_leave();
    errno = shelter->saved_errno;
}

bool pi_write_all(int file, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static int spare_stderr = -1;
static struct stat spare_status;

void pi_keep_stderr(void)
{
    if (fstat(STDERR_FILENO, &spare_status) == 0)
        PI_STORE(spare_stderr, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, LOWEST_SPARE));
}

/* The job may have closed ours, and opened a file of its own under that number. */
static bool has_spare(void)
{
    struct stat status;
    int file = PI_LOAD(spare_stderr);
    return file >= 0 && fstat(file, &status) == 0 && status.st_dev == spare_status.st_dev &&
           status.st_ino == spare_status.st_ino;
}

int pi_stderr(void)
{
    return fcntl(STDERR_FILENO, F_GETFD) < 0 && has_spare() ? spare_stderr : STDERR_FILENO;
}

void pi_stderr_after_fork(void)
{
    if (has_spare())
        close(spare_stderr);
    spare_stderr = -1;
}

struct sink {
    int file;
    pid_t owner;
    int *failure;
};

static ssize_t write_to_sink(void *cookie, const char *bytes, size_t size)
{
    const struct sink *sink = cookie;
    if (getpid() == sink->owner && !*sink->failure && !pi_write_all(sink->file, bytes, size))
        *sink->failure = errno ? errno : EIO;
    return (ssize_t)size;
}

static int close_sink(void *cookie)
{
    struct sink *sink = cookie;
    if (close(sink->file) != 0 && getpid() == sink->owner && !*sink->failure)
        *sink->failure = errno;
    free(sink);
    return 0;
}

FILE *pi_stream_open(int file, int *failure)
{
    cookie_io_functions_t functions = {.write = write_to_sink, .close = close_sink};
    struct sink *sink = malloc(sizeof *sink);
    FILE *stream = sink ? fopencookie(sink, "w", functions) : NULL;
    *failure = stream ? 0 : ENOMEM;
    if (stream) {
        *sink = (struct sink){file, getpid(), failure};
        return stream;
    }
    free(sink);
    close(file);
    return NULL;
}

static bool is_new_warning(const char *message)
{
    static uint64_t printed[MOST_WARNINGS];
    uint64_t hash = pi_hash_bytes(message, strlen(message)) | 1;
    for (size_t i = 0; i < MOST_WARNINGS; i++) {
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&printed[i], &found, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
        if (found == hash)
            return false;
    }
    return false;
}

void pi_measure_warn(const char *message)
{
    if (!message || !is_new_warning(message))
        return;
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    char *line = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&line, &size);
    if (stream) {
        fputs("profileinsight: ", stream);
        pi_write_text(stream, message, message + strlen(message));
        fputc('\n', stream);
        if (fclose(stream) == 0)
            pi_write_all(pi_stderr(), line, size);
        free(line);
    }
    pi_shelter_leave(&shelter);
}

void pi_warn(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pi_measure_warn(message);
}

void pi_warn_of_error(struct pi_error *error)
{
    if (!error)
        return;
    const char *hint = pi_error_code(error) == PI_ERROR_NO_MEMORY ? NULL : pi_error_hint(error);
    pi_warn("%s%s%s.", pi_error_message(error), hint ? "; " : "", hint ? hint : "");
    pi_error_destroy(error);
}
