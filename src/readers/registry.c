#include "base/text.h"
#include "readers/events.h"
#include "readers/exported.h"
#include "readers/formats.h"
#include "readers/reader.h"
#include "readers/results/result.h"

/* A compressed database that unpacks to more goes to a temporary file. */
#define LARGEST_IMAGE (512 * PI_MIB)

/* Traces come last: they take any JSON. */
static const struct pi_reader *const *const families[] = {
    pi_result_readers, pi_nsight_readers, pi_rocm_readers, pi_counter_readers, pi_trace_readers};

/* Files that people bring by mistake, so that the refusal can say what they are. */
static const struct {
    size_t offset;
    const char *magic;
    const char *what;
    const char *hint;
} strangers[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the file itself", "run git lfs pull"},
    {0, "PK\x03\x04", "a zip archive", "unzip it, and give the trace or the folder inside"},
    {257, "ustar", "a tar archive", "unpack it, and give the trace or the folder inside"},
    {0, "BZh", "compressed with bzip2", "pipe it in: bzip2 -dc FILE | profileinsight -"},
    {0, "\xfd\x37zXZ", "compressed with xz", "pipe it in: xz -dc FILE | profileinsight -"},
    {0, "\x80\x04", "a Python pickle, such as a memory snapshot", NULL},
    {0, "\x80\x05", "a Python pickle, such as a memory snapshot", NULL},
    {0, "<!DOCTYPE html", "a web page", "download the raw file rather than the page about it"},
    {0, "<!doctype html", "a web page", "download the raw file rather than the page about it"},
};

static struct pi_error *refuse(const struct pi_source *source)
{
    if (source->head_size == 0)
        return pi_error_create(PI_ERROR_FORMAT, "let the job finish exporting, or copy it again",
                               pi_source_ending(source) == PI_SOURCE_WHOLE
                                   ? "it is empty"
                                   : "its compressed data is damaged from the start");
    for (size_t i = 0; i < PI_COUNT(strangers); i++) {
        size_t length = strlen(strangers[i].magic);
        if (source->head_size >= strangers[i].offset + length &&
            memcmp(source->head + strangers[i].offset, strangers[i].magic, length) == 0)
            return pi_error_create(PI_ERROR_FORMAT,
                                   strangers[i].hint ? strangers[i].hint : PI_HINT_EXPORT_TRACE,
                                   "it is %s", strangers[i].what);
    }
    return pi_error_create(PI_ERROR_FORMAT, PI_HINT_EXPORT_TRACE,
                           "it is not a profile: it begins as no known format does");
}

/* A CSV may follow a job's own output, even JSON, so looking for one costs milliseconds a file. */
static bool is_plainly_trace(const struct pi_source *source)
{
    static const char *const keys[] = {"\"schemaVersion\":", "\"traceEvents\":", "\"ph\":"};
    const char *at = source->head;
    const char *end = at + source->head_size;
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r'))
        at++;
    for (size_t i = 0; i < PI_COUNT(keys) && at < end && (*at == '{' || *at == '['); i++)
        if (pi_find(at, end, keys[i]))
            return true;
    return false;
}

/* By its tables if `database` is given, and otherwise by its first bytes. */
static const struct pi_reader *find_reader(const struct pi_source *source,
                                           struct pi_database *database)
{
    bool is_trace = !database && is_plainly_trace(source);
    for (size_t i = 0; i < PI_COUNT(families); i++) {
        if (is_trace && (families[i] == pi_nsight_readers || families[i] == pi_counter_readers))
            continue;
        for (const struct pi_reader *const *reader = families[i]; *reader; reader++)
            if (database ? (*reader)->probe_tables && (*reader)->probe_tables(database)
                         : (*reader)->probe && (*reader)->probe(source->head, source->head_size))
                return *reader;
    }
    return NULL;
}

bool pi_recognise(const struct pi_source *source, enum pi_content *content)
{
    bool is_database = pi_is_database(source->head, source->head_size);
    const struct pi_reader *reader = is_database ? NULL : find_reader(source, NULL);
    *content = reader ? reader->content : PI_CONTENT_TIMELINE;
    return is_database || reader;
}

static struct pi_error *refuse_database(const struct pi_database *database)
{
    if (database->is_damaged || database->tables.count == 0)
        return pi_error_create(PI_ERROR_FORMAT, "let the export finish, or copy it again",
                               "it is an SQLite database that is %s",
                               database->is_damaged ? "damaged before its profile's tables"
                                                    : "without any stored table");
    return pi_error_create(PI_ERROR_FORMAT, PI_HINT_EXPORT_TRACE,
                           "it is an SQLite database, but has no profiler's tables");
}

static struct pi_error *read_database(struct pi_source *source, struct pi_builder *builder)
{
    struct pi_database *database = malloc(sizeof *database);
    if (!database)
        return pi_error_no_memory();
    struct pi_profile *profile = builder->profile;
    struct pi_error *error = pi_database_open(database, source, builder->path,
                                              pi_min_size(builder->max_memory / 8, LARGEST_IMAGE));
    const struct pi_reader *reader = error ? NULL : find_reader(source, database);
    if (reader) {
        profile->format = reader->name;
        error = reader->read_tables(database, builder);
    } else if (!error) {
        error = refuse_database(database);
    }
    profile->damage.is_truncated |=
        database->is_damaged || pi_source_ending(source) == PI_SOURCE_CUT;
    profile->damage.unread_tables += database->unread_views;
    bool is_empty = profile->spans.count + profile->activities.count + profile->counters.count == 0;
    if (!error && is_empty && (database->is_damaged || database->unread_views > 0))
        error = pi_error_create(
            PI_ERROR_FORMAT, "export it again, or copy it again",
            database->is_damaged
                ? "it is a database that is damaged or cut off before its first event"
                : "its events are in views, which are not read since a view may never end");
    pi_database_close(database);
    free(database);
    return error;
}

struct pi_error *pi_read_events(struct pi_source *source, struct pi_builder *builder)
{
    struct pi_error *error;
    const struct pi_reader *reader;
    if (pi_is_exported_database(source->head, source->head_size)) {
        error = pi_error_create(
            PI_ERROR_FORMAT, "profileinsight query \"SELECT * FROM findings\" THIS_FILE",
            "it is a database from `export`, which only `query` reads, alone and uncompressed");
    } else if (pi_is_database(source->head, source->head_size)) {
        error = read_database(source, builder);
    } else if ((reader = find_reader(source, NULL))) {
        builder->profile->format = reader->name;
        error = reader->read(source, builder);
    } else {
        error = refuse(source);
    }
    builder->profile->damage.is_corrupt |= pi_source_ending(source) == PI_SOURCE_CORRUPT;
    const struct pi_profiler *profiler = pi_profiler_of(builder->profile->format);
    if (profiler->framework)
        builder->profile->origin.framework = profiler->framework;
    builder->profile->origin.is_rocm |= profiler->is_rocm;
    pi_keep_failure(builder, error);
    error = builder->failure;
    builder->failure = NULL;
    return error;
}

struct pi_error *pi_read_profile(struct pi_source *source, struct pi_builder *builder)
{
    struct pi_error *error = pi_read_events(source, builder);
    return error ? error : pi_builder_finish(builder);
}
