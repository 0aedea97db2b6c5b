#include "measure/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "measure/results.h"
#include "measure/settings.h"
#include "measure/stream.h"
#include "measure/timeline.h"

#define ROWS_IN_REPORT 100
#define LONGEST_WAIT_FOR_WRITER (30 * PI_SECOND)
#define STEM_SIZE 192

struct format {
    const char *name;
    const char *suffix;
    void (*write)(FILE *stream, const struct pi_results *results);
};

static const struct format formats[] = {
    {"json", ".tree.json", pi_results_write_json},
    {"text", ".txt", pi_results_write_text},
    {"trace", ".trace.json", pi_timeline_write}, /* Last, since it is often left out. */
};
static const struct format merged_formats[] = {
    {"json", ".merged.json", pi_results_write_json},
    {"text", ".merged.txt", pi_results_write_text},
};

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static char last_stem[STEM_SIZE]; /* This and the next two belong to whoever is writing. */
static bool has_full_trace;
static bool is_final;
static bool has_reported;

static struct pi_error *cannot_write(const char *path, int number)
{
    char reason[128];
    return pi_error_create(PI_ERROR_IO, NULL, "cannot write %s: %s", path,
                           strerror_r(number, reason, sizeof reason));
}

static void make_folders(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0777);
}

/* Under another name first, so that a kill or a full disk leaves the last whole file in place. */
static struct pi_error *write_file(const char *stem, const struct format *format,
                                   const struct pi_results *results)
{
    char path[PATH_MAX], partial[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", pi_options.folder, stem, format->suffix);
    if (snprintf(partial, sizeof partial, "%s/.%s%s.part", pi_options.folder, stem,
                 format->suffix) >= (int)sizeof partial)
        return cannot_write(pi_options.folder, ENAMETOOLONG);
    if (unlink(partial) != 0 && access(pi_options.folder, F_OK) != 0)
        make_folders(pi_options.folder);
    int file = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return cannot_write(path, errno);
    int failure = 0;
    FILE *stream = pi_stream_open(file, &failure);
    if (stream) {
        format->write(stream, results);
        fclose(stream);
    }
    if (!failure && rename(partial, path) == 0)
        return NULL;
    struct pi_error *error = cannot_write(path, failure ? failure : errno);
    unlink(partial);
    return error;
}

static struct pi_error *write_each(const char *stem, const struct format *list, size_t count,
                                   const struct pi_results *results)
{
    struct pi_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        if (pi_list_has(pi_setting_get("FORMATS"), list[i].name))
            error = write_file(stem, &list[i], results);
    return error;
}

static void make_plain(char *stem)
{
    for (char *c = stem; *c; c++)
        if (!pi_is_letter(*c) && !pi_is_digit(*c) && *c != '-' && (*c != '.' || c == stem))
            *c = '_';
}

/* The name changes when a process learns its rank, and a folder must not hold it twice. */
static void remove_files(const char *stem)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < PI_COUNT(formats); i++) {
        snprintf(path, sizeof path, "%s/%s%s", pi_options.folder, stem, formats[i].suffix);
        unlink(path);
    }
}

static struct pi_error *write_own_files(const struct pi_results *results)
{
    const struct pi_identity *who = &results->identity;
    char rank[24] = "", stem[STEM_SIZE];
    if (who->rank >= 0)
        snprintf(rank, sizeof rank, "rank%d-", who->rank);
    snprintf(stem, sizeof stem, "%s-%s%.*s-%d", *who->program ? who->program : "program", rank,
             (int)strcspn(who->host, "."), who->host, who->pid);
    make_plain(stem);
    bool is_renamed = strcmp(last_stem, stem) != 0;
    /* A full timeline is large and no longer grows, so snapshots leave its file as it is. */
    bool writes_trace = pi_options.keeps_timeline && (!has_full_trace || is_renamed || is_final);
    struct pi_error *error = write_each(stem, formats, PI_COUNT(formats) - !writes_trace, results);
    if (error)
        return error;
    if (*last_stem && is_renamed)
        remove_files(last_stem);
    memcpy(last_stem, stem, sizeof stem);
    has_full_trace = results->losses.dropped_calls > 0;
    return NULL;
}

static bool has_something(const struct pi_results *results)
{
    return results->row_count > 0 || results->losses.dropped_regions > 0;
}

static struct pi_error *take_turn(void)
{
    int64_t deadline = pi_wall_time() + LONGEST_WAIT_FOR_WRITER;
    struct timespec until = {deadline / PI_SECOND, deadline % PI_SECOND};
    if (pthread_mutex_timedlock(&writing, &until) == 0)
        return NULL;
    return pi_error_create(PI_ERROR_IO, NULL, "an earlier write to %s has not ended",
                           pi_options.folder);
}

static struct pi_error *snapshot(void)
{
    struct pi_results *results = NULL;
    if (!pi_toolkit_start())
        return NULL;
    if (!pi_options.folder)
        return pi_error_create(PI_ERROR_ARGUMENT, "set PROFILEINSIGHT_OUTPUT to a folder",
                               "a snapshot has nowhere to go");
    struct pi_error *error = take_turn();
    if (error)
        return error;
    if (!is_final && !(error = pi_results_take(pi_options.result_flags, &results)) &&
        has_something(results))
        error = write_own_files(results);
    pthread_mutex_unlock(&writing);
    pi_results_destroy(results);
    return error;
}

struct pi_error *pi_measure_snapshot(void)
{
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    struct pi_error *error = snapshot();
    pi_shelter_leave(&shelter);
    return error;
}

/* In one write, so that the reports of several processes do not mingle. */
static void print_report(const struct pi_results *results, bool has_files)
{
    const char *where = pi_setting_get("REPORT");
    char *text = NULL;
    size_t size = 0;
    FILE *stream = pi_list_has(where, "off") ? NULL : open_memstream(&text, &size);
    if (!stream)
        return;
    pi_results_write_largest(stream, results, ROWS_IN_REPORT);
    if (has_files) {
        fputs("\nThe result files are in ", stream);
        pi_write_fitted(stream, pi_options.folder, SIZE_MAX);
        fputc('\n', stream);
    }
    bool is_stdout = pi_list_has(where, "stdout");
    if (is_stdout && ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    if (fclose(stream) == 0)
        pi_write_all(is_stdout ? STDOUT_FILENO : pi_stderr(), text, size);
    free(text);
}

static struct pi_error *write_last_files(const struct pi_results *results)
{
    struct pi_error *error = take_turn();
    if (error)
        return error;
    is_final = true;
    error = write_own_files(results);
    pthread_mutex_unlock(&writing);
    return error;
}

void pi_write_final_results(void)
{
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    struct pi_results *results = NULL;
    struct pi_error *error = pi_results_take(pi_options.result_flags, &results);
    if (results && has_something(results)) {
        results->is_complete = true;
        error = pi_options.folder ? write_last_files(results) : NULL;
        if (!PI_LOAD(has_reported))
            print_report(results, pi_options.folder && !error);
    }
    pi_warn_of_error(error);
    pi_results_destroy(results);
    pi_shelter_leave(&shelter);
}

/* The copy is flat if the settings say so, however the results were taken. */
static struct pi_error *report_merged(const struct pi_results *results)
{
    struct pi_results *copy =
        pi_results_create(results->flags | (pi_options.result_flags & PI_RESULTS_FLAT));
    if (!copy)
        return pi_error_no_memory();
    copy->identity = results->identity;
    copy->is_complete = true;
    pi_results_add_part(copy, results);
    struct pi_error *error = pi_results_order(copy);
    if (!error) {
        char stem[STEM_SIZE];
        snprintf(stem, sizeof stem, "%s", copy->identity.program);
        make_plain(stem);
        if (pi_options.folder)
            error = write_each(stem, merged_formats, PI_COUNT(merged_formats), copy);
        print_report(copy, pi_options.folder && !error);
    }
    pi_results_destroy(copy);
    return error;
}

void pi_measure_report(const struct pi_results *results)
{
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    PI_STORE(has_reported, true);
    if (results && has_something(results) && pi_toolkit_start())
        pi_warn_of_error(report_merged(results));
    pi_shelter_leave(&shelter);
}

void pi_files_after_fork(void)
{
    writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    last_stem[0] = '\0';
    has_reported = false;
}
