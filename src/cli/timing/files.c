/* The files of `time`, which every rank of a job may be told to write. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/timing/timing.h"
#include "gpu/files.h"
#include "job/job.h"
#include "report/screen.h"

static struct pi_error *add_placeholder(struct pi_line *name, char letter,
                                        const struct pi_timing *timing)
{
    switch (letter) {
    case 'r': pi_line_add(name, "%d", (int)pi_max(timing->place.rank, 0)); break;
    case 's': pi_line_add(name, "%d", (int)pi_max(timing->place.count, 1)); break;
    case 'j': pi_line_add(name, "%d", (int)pi_max(pi_environment_count("SLURM_JOB_ID"), 0)); break;
    case 'p': pi_line_add(name, "%d", timing->child.pid); break;
    case 'h': pi_line_add(name, "%s", timing->host); break;
    case '%': pi_line_add(name, "%%"); break;
    default:
        return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                               "in a file's name, %% takes r, s, j, p, h or %%");
    }
    return NULL;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || pi_starts_with(path, "/dev/std") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* Where ranks would share the name, the rank goes before its extension. */
static struct pi_error *expand(const char *pattern, const struct pi_timing *timing,
                               struct pi_line *name)
{
    if (!pattern)
        return NULL;
    const char *base = pi_base_name(pattern);
    const char *extension = *base ? base + 1 + strcspn(base + 1, ".") : base;
    bool needs_rank =
        timing->place.count > 1 && !pi_matches(pattern, "%r|%p") && !is_stream(pattern);
    struct pi_error *error = NULL;
    for (const char *next = pattern; !error; next++) {
        if (next == extension && needs_rank)
            pi_line_add(name, "-rank%d", timing->place.rank);
        if (!*next)
            break;
        if (*next == '%')
            error = add_placeholder(name, *++next, timing);
        else
            pi_line_add(name, "%c", *next);
    }
    if (!error && (!*pattern || name->length + 1 >= sizeof name->text))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "a file's name takes 1 to %zu bytes",
                               sizeof name->text - 2);
    return error;
}

/* Any JSON looks like a profile, which is not written over. */
static void empty_earlier_result(const char *path)
{
    char head[64];
    if (!is_stream(path) && pi_read_text(AT_FDCWD, path, head, sizeof head) &&
        pi_matches(head, "^{\n  \"schema\": 1,\n  \"program\": "))
        pi_close_file(open(path, O_WRONLY | O_TRUNC | O_CLOEXEC));
}

/* It grows in place, so it only borrows the checks of a file that is written whole. */
static struct pi_error *open_history(const char *path, FILE **out)
{
    if (!is_stream(path)) {
        struct pi_output_file empty;
        struct pi_error *error = pi_output_open(&empty, path, &(struct pi_arguments){0});
        if (error || (error = pi_output_close(&empty, NULL)))
            return error;
    }
    *out = strcmp(path, "-") == 0 ? fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w")
                                  : fopen(path, "ae");
    return *out ? NULL : pi_error_cannot_write(path, errno);
}

struct pi_error *pi_open_timing_files(const struct pi_arguments *arguments,
                                      struct pi_timing *timing)
{
    const char *history = timing->history_path.text;
    const char *report = timing->report_path.text;
    struct pi_error *error =
        expand(pi_option_value(arguments, "output"), timing, &timing->report_path);
    error = error ? error
                  : expand(pi_option_value(arguments, "history"), timing, &timing->history_path);
    if (!error && *history && strcmp(history, report) == 0 && !is_stream(history))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--output and --history name one file");
    if (!error && (pi_matches(history, ".gz$") || pi_matches(report, ".gz$")))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "time does not compress its files");
    if (!error && *history)
        error = open_history(history, &timing->history);
    if (error || !*report)
        return error;
    empty_earlier_result(report);
    return pi_output_open(&timing->report, report, &(struct pi_arguments){0});
}
