#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for fopencookie()
#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/scratch.h"
#include "base/text.h"
#include "ceilings/ceilings.h"
#include "job/job.h"
#include "readers/exported.h"
#include "readers/reader.h"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
static const char *volatile open_draft;

static const char *cure_for(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "free some space, or write it elsewhere";
    case ENOENT: return "make its folder first";
    case EISDIR: return "name a file in that folder";
    case EACCES:
    case EROFS: return "write it to a folder of your own";
    default: return NULL;
    }
}

struct pi_error *pi_error_cannot_write(const char *path, int number)
{
    return pi_error_in_file(
        pi_error_create(PI_ERROR_IO, cure_for(number), "cannot write it: %s",
                        number == ENOSPC ? "the disk is full" : strerror(number)),
        strcmp(path, "-") == 0 ? "standard output" : path);
}

static bool is_same_file(const char *path, const struct stat *target)
{
    struct stat status;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
           status.st_dev == target->st_dev && status.st_ino == target->st_ino;
}

static bool is_among_inputs(const struct pi_arguments *arguments, const struct stat *target,
                            bool is_profile)
{
    struct pi_strings paths;
    pi_inputs inputs = {0};
    if (pi_strings_init(&paths))
        pi_error_destroy(pi_list_inputs(&paths, arguments->paths, arguments->path_count, &inputs));
    bool found = false;
    for (size_t i = 0; i < arguments->path_count; i++)
        found |= is_same_file(arguments->paths[i], target);
    for (size_t i = 0; i < inputs.count && !found; i++)
        found = (is_profile || !inputs.items[i].is_bystander) &&
                is_same_file(inputs.items[i].path, target);
    free(inputs.items);
    pi_strings_deinit(&paths);
    return found;
}

/* Any profile but an earlier export is safe, since `--html a.json b.json` is an easy slip. */
static struct pi_error *refuse_profiles(const char *path, const struct stat *target,
                                        const struct pi_arguments *arguments)
{
    struct pi_source *source = NULL;
    struct pi_error *unreadable = pi_source_open(path, &source);
    enum pi_content content;
    bool is_profile = !unreadable && pi_recognise(source, &content) &&
                      !pi_is_ceilings_file(source->head, source->head_size);
    bool is_export = is_profile && pi_is_export(source->head, source->head_size);
    pi_error_destroy(unreadable);
    pi_source_close(source);
    if (is_among_inputs(arguments, target, is_profile))
        return pi_error_create(PI_ERROR_ARGUMENT,
                               "write to another name, outside the inputs' folders",
                               "it is an input, and is not written over");
    if (is_profile && !is_export)
        return pi_error_create(PI_ERROR_ARGUMENT, "write to another name, or remove it first",
                               "it looks like a profile, and is not written over");
    return NULL;
}

static void remove_draft_and_die(int number)
{
    if (open_draft)
        unlink(open_draft);
    pi_scratch_abandon_all(); // NOLINT(bugprone-signal-handler): it makes only system calls
    signal(number, SIG_DFL);
    raise(number);
}

void pi_clean_up_on_signals(void)
{
    for (size_t i = 0; i < PI_COUNT(fatal_signals); i++)
        if (signal(fatal_signals[i], remove_draft_and_die) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
}

/* The draft is hidden, so that a folder of inputs does not take it in. `mode` is -1 for a new file.
 */
static void open_beside_target(struct pi_output_file *file, int mode)
{
    const char *name = pi_base_name(file->target);
    if (snprintf(file->draft, sizeof file->draft, "%.*s.profileinsight-XXXXXX",
                 (int)(name - file->target), file->target) >= (int)sizeof file->draft) {
        errno = ENAMETOOLONG;
        return;
    }
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < PI_COUNT(fatal_signals); i++)
        sigaddset(&blocked, fatal_signals[i]);
    pi_clean_up_on_signals();
    sigprocmask(SIG_BLOCK, &blocked, &before);
    file->descriptor = mkostemp(file->draft, O_CLOEXEC);
    open_draft = file->descriptor >= 0 ? file->draft : NULL;
    sigprocmask(SIG_SETMASK, &before, NULL);
    mode_t mask = umask(0);
    umask(mask);
    if (file->descriptor >= 0)
        (void)fchmod(file->descriptor, mode >= 0 ? (mode_t)mode : 0666 & ~mask);
}

static void note_failure(struct pi_output_file *file, bool has_failed)
{
    file->failure = has_failed && !file->failure ? (errno ? errno : EIO) : file->failure;
}

/* Keeps the first error's cause, which stdio loses. */
static ssize_t write_bytes(void *context, const char *bytes, size_t size)
{
    struct pi_output_file *file = context;
    for (size_t done = 0; done < size && !file->failure;) {
        size_t part = pi_min_size(size - done, PI_MIB);
        ssize_t written = file->compressor ? gzwrite(file->compressor, bytes + done, (unsigned)part)
                                           : write(file->descriptor, bytes + done, part);
        note_failure(file, written <= 0 && errno != EINTR);
        done += written > 0 ? (size_t)written : 0;
    }
    return file->failure ? 0 : (ssize_t)size;
}

struct pi_error *pi_output_open(struct pi_output_file *file, const char *path,
                                const struct pi_arguments *arguments)
{
    *file = (struct pi_output_file){.path = path, .descriptor = -1};
    if (!*path)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "the file to write has no name");
    struct stat status;
    bool is_standard = strcmp(path, "-") == 0;
    bool exists = !is_standard && stat(path, &status) == 0;
    struct pi_error *error =
        exists && S_ISREG(status.st_mode) ? refuse_profiles(path, &status, arguments) : NULL;
    if (error)
        return pi_error_in_file(error, path);
    /* Past a limit on file sizes, a write then fails as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    errno = ENAMETOOLONG;
    if (is_standard)
        file->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && !S_ISREG(status.st_mode))
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else if (exists ? access(path, W_OK) == 0 && realpath(path, file->target)
                    : snprintf(file->target, PATH_MAX, "%s", path) < PATH_MAX)
        open_beside_target(file, exists ? (int)(status.st_mode & 0777) : -1);
    if (file->descriptor < 0)
        return pi_error_cannot_write(path, errno);
    bool compresses = pi_matches(path, ".gz$");
    if (compresses)
        file->compressor = gzdopen(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), "wb1");
    if (!compresses || file->compressor)
        file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_bytes});
    return file->stream ? NULL : pi_output_close(file, pi_error_no_memory());
}

struct pi_error *pi_output_close(struct pi_output_file *file, struct pi_error *error)
{
    if (file->stream)
        note_failure(file, fclose(file->stream) != 0);
    if (file->compressor)
        note_failure(file, gzclose(file->compressor) != Z_OK);
    bool is_whole = !error && !file->failure;
    /* Network file systems tell of a full disk only now. */
    note_failure(file,
                 file->draft[0] && is_whole && fsync(file->descriptor) != 0 && errno != EINVAL);
    note_failure(file, close(file->descriptor) != 0);
    if (file->draft[0] && !error && !file->failure)
        note_failure(file, rename(file->draft, file->target) != 0);
    if (file->draft[0] && (error || file->failure))
        unlink(file->draft);
    open_draft = NULL;
    if (!file->failure)
        return error;
    pi_error_destroy(error);
    return pi_error_cannot_write(file->path, file->failure);
}
