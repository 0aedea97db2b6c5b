#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/subject.h"
#include "export/exports.h"
#include "export/rows.h"
#include "readers/exported.h"

static const struct pi_option options[] = {
    {"json", NULL, "print JSON"},
    {"csv", NULL, "print CSV"},
    {0},
};

/* Allows only reading, and notes the tables of events that are read. */
static int authorise(void *context, int action, const char *table, const char *column,
                     const char *database, const char *view)
{
    (void)column, (void)database, (void)view;
    if (action == SQLITE_READ)
        *(unsigned *)context |= pi_event_table_bit(table);
    bool describes = action == SQLITE_PRAGMA && strcasecmp(table, "table_info") == 0;
    /* That is how SQLite declares a function that returns a table. It allows no other such update.
     */
    bool declares = action == SQLITE_UPDATE && strcmp(table, "sqlite_master") == 0;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
                   action == SQLITE_RECURSIVE || describes || declares
               ? SQLITE_OK
               : SQLITE_DENY;
}

static struct pi_error *refuse_query(sqlite3 *database, int status)
{
    if (status == SQLITE_AUTH)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "a query may only read: give one SELECT");
    if (status == SQLITE_NOMEM)
        return pi_error_no_memory();
    const char *message = sqlite3_errmsg(database);
    bool is_of_file = status != SQLITE_ERROR && status != SQLITE_TOOBIG;
    return pi_error_create(
        is_of_file ? PI_ERROR_IO : PI_ERROR_ARGUMENT,
        pi_starts_with(message, "no such table") ? "SELECT name FROM sqlite_master"
        : pi_starts_with(message, "no such column")
            ? "SELECT * FROM activities LIMIT 1, or from any other table, shows its columns"
        : is_of_file ? NULL
                     : "one SELECT in quotes; SELECT name FROM sqlite_master lists the tables",
        "the query fails: %s", message);
}

/* Sets *tables to those of events that it reads. Finalize the statement even on failure. */
static struct pi_error *prepare(sqlite3 *database, const char *query, unsigned *tables,
                                sqlite3_stmt **statement)
{
    /* Or a misspelt name in double quotes would be taken for a string. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_set_authorizer(database, authorise, tables);
    const char *rest;
    sqlite3_stmt *second = NULL;
    int status = sqlite3_prepare_v2(database, query, -1, statement, &rest);
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(database, rest, -1, &second, NULL);
    bool is_one_reading = *statement && !second && sqlite3_stmt_readonly(*statement);
    sqlite3_finalize(second);
    status = status == SQLITE_OK && !is_one_reading ? SQLITE_AUTH : status;
    return status == SQLITE_OK ? NULL : refuse_query(database, status);
}

/* `job` is NULL for a database that was exported, and has its rows. */
static struct pi_error *answer(const struct pi_arguments *arguments, const char *query,
                               sqlite3 *database, const struct pi_subject *job)
{
    unsigned tables = 0;
    sqlite3_stmt *statement = NULL;
    struct pi_error *error = prepare(database, query, &tables, &statement);
    sqlite3_set_authorizer(database, NULL, NULL);
    error = error || !job ? error : pi_fill_event_tables(job, database, tables);
    sqlite3_set_authorizer(database, authorise, &tables);
    enum pi_row_format format = pi_option_value(arguments, "json")  ? PI_ROWS_JSON
                                : pi_option_value(arguments, "csv") ? PI_ROWS_CSV
                                                                    : PI_ROWS_TEXT;
    int status = error
                     ? SQLITE_DONE
                     : pi_write_rows(statement, format, pi_choose_style(arguments, stdout), stdout);
    error = status == SQLITE_DONE ? error : refuse_query(database, status);
    sqlite3_finalize(statement);
    sqlite3_set_authorizer(database, NULL, NULL);
    return error;
}

/* Its version, or 0 for any other file. */
static uint32_t exported_version(const char *path)
{
    unsigned char head[100];
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    size_t size = file ? fread(head, 1, sizeof head, file) : 0;
    if (file)
        fclose(file);
    uint32_t version = 0;
    for (int i = 0; i < 4 && pi_is_exported_database((const char *)head, size); i++)
        version = version << 8 | head[PI_USER_VERSION_OFFSET + i];
    return version;
}

static struct pi_error *query_export(const struct pi_arguments *arguments, const char *query)
{
    const char *path = arguments->paths[0];
    if (exported_version(path) > PI_EXPORTED_TABLES_VERSION)
        return pi_error_create(PI_ERROR_FORMAT, "update ProfileInsight",
                               "a later version of ProfileInsight exported it");
    for (size_t i = 0; i < arguments->use_count; i++)
        if (!pi_matches(arguments->uses[i].name, "^json$|^csv$|^color$"))
            return pi_error_create(PI_ERROR_ARGUMENT, "choose the rows with WHERE",
                                   "--%s needs a profile, and this is an export",
                                   arguments->uses[i].name);
    char absolute[PATH_MAX]; /* So that no name is taken for a URI. */
    sqlite3 *database = NULL;
    int status = realpath(path, absolute)
                     ? sqlite3_open_v2(absolute, &database, SQLITE_OPEN_READONLY, "unix-none")
                     : SQLITE_CANTOPEN;
    if (status == SQLITE_OK)
        status = sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    struct pi_error *error = status == SQLITE_OK
                                 ? answer(arguments, query, database, NULL)
                                 : pi_error_create(PI_ERROR_IO, NULL, "%s", sqlite3_errstr(status));
    sqlite3_close(database);
    return error;
}

static struct pi_error *query_profile(const struct pi_arguments *arguments, const char *query)
{
    struct pi_subject job;
    struct pi_error *error = pi_subject_open(&job, arguments, true);
    sqlite3 *database = NULL;
    /* Without a name it is in memory until it outgrows the cache, and then in an unlinked file. */
    error = error ? error : pi_error_unless_allocated(sqlite3_open("", &database) == SQLITE_OK);
    error = error ? error : pi_create_tables(&job, database);
    error = error ? error : answer(arguments, query, database, &job);
    if (!error)
        pi_print_warnings(arguments, job.details->report);
    sqlite3_close(database);
    pi_subject_close(&job);
    return error;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    if (arguments->path_count < 2 || access(arguments->paths[0], F_OK) == 0)
        return pi_error_create(PI_ERROR_ARGUMENT, "query \"SELECT * FROM steps\" trace.json.gz",
                               "query takes a SELECT, and then the profile");
    if (pi_option_value(arguments, "json") && pi_option_value(arguments, "csv"))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "give --json or --csv, not both");
    struct pi_arguments rest = *arguments;
    rest.paths++;
    rest.path_count--;
    if (rest.path_count == 1 && exported_version(rest.paths[0]) > 0)
        return pi_error_in_file(query_export(&rest, arguments->paths[0]), rest.paths[0]);
    return query_profile(&rest, arguments->paths[0]);
}

const struct pi_command pi_command_query = {
    .name = "query",
    .purpose = "SQL over a profile's activities, spans, idle time, steps and findings",
    .examples = "  profileinsight query \"SELECT step, idle_ns FROM steps\" trace.json.gz\n"
                "  profileinsight query \"SELECT * FROM activities LIMIT 5\" run.sqlite --csv\n",
    .operands = "SELECT PATH...",
    .option_lists = {options, pi_event_options, pi_profile_options},
    .run = run,
};
