/* `gpu log`: samples at a set rate, as CSV that src/readers/counters/gpu_log.c reads. */
#include <signal.h>
#include <unistd.h>

#include "cli/monitor/log.h"
#include "cli/monitor/pacing.h"
#include "readers/counters/gpu_log.h"

#define DEFAULT_MIB 100
#define DEFAULT_KEEP 5

struct logger {
    struct pi_gpu_log log;
    int64_t interval;
    int64_t duration;
    int64_t count;
};

static void put_text(FILE *stream, const char *text)
{
    fputc(',', stream);
    pi_write_csv_field(stream, text);
}

static void put_time(FILE *stream, int64_t time)
{
    char text[32];
    struct tm parts;
    time_t seconds = (time_t)(time / PI_SECOND);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    fprintf(stream, "%s.%03dZ", text, (int)(time % PI_SECOND / PI_MS));
}

/* Two decimals where that loses nothing: in a spreadsheet's hands, "512.345" has two readings. */
static double shortened(double value, const char *unit)
{
    return strcmp(unit, "s") == 0 || strcmp(unit, "V") == 0 || value > 1e12
               ? value
               : round(100 * value) / 100;
}

static void put_row(FILE *stream, const char *prefix, struct pi_gpu *gpu)
{
    double values[PI_GPU_METRIC_COUNT];
    int64_t time = pi_wall_time();
    enum pi_gpu_state state = pi_gpu_sample(gpu, PI_GPU_ALL, values, PI_GPU_METRIC_COUNT);
    const struct pi_gpu_info *info = pi_gpu_info(gpu);
    fputs(prefix, stream);
    put_time(stream, time);
    fprintf(stream, ",%d,%s", info->index,
            pi_gpu_plain_number(info->parent ? (double)info->partition : NAN).text);
    const char *texts[] = {info->vendor,
                           info->name,
                           info->bus_id,
                           info->unique_id,
                           pi_gpu_state_name(state),
                           pi_gpu_throttle_reasons(gpu)};
    for (size_t i = 0; i < PI_COUNT(texts); i++)
        put_text(stream, texts[i]);
    for (size_t i = 0; i < PI_GPU_METRIC_COUNT; i++)
        fprintf(stream, ",%s",
                pi_gpu_plain_number(shortened(values[i], pi_gpu_metric_info(i)->unit)).text);
    fputc('\n', stream);
}

/* All devices' rows go in one write, so that a kill leaves whole rounds. */
struct pi_error *pi_gpu_log_round(struct pi_gpu_log *log)
{
    char *rows = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&rows, &size);
    for (size_t i = 0; stream && i < log->selection.devices.count; i++)
        put_row(stream, log->file.prefix, log->selection.devices.items[i]);
    struct pi_error *error = stream && fclose(stream) == 0
                                 ? pi_log_file_append(&log->file, rows, size)
                                 : pi_error_no_memory();
    free(rows);
    return error;
}

static struct pi_error *log_rounds(struct logger *logger)
{
    int64_t start = pi_steady_time();
    int64_t due = start;
    int64_t rounds = 0;
    struct pi_error *error;
    while (!(error = pi_gpu_log_round(&logger->log)) && ++rounds < logger->count) {
        due = pi_next_turn(due, logger->interval);
        if (due - start > logger->duration || !pi_wait_until(due, -1))
            break;
    }
    int64_t turns = (pi_min(pi_steady_time(), due) - start) / logger->interval;
    if (!error && 10 * rounds < 9 * turns)
        fprintf(stderr, "Only %s of %s samples were taken: each took longer than the interval.\n",
                pi_format_count((uint64_t)rounds).text, pi_format_count((uint64_t)turns).text);
    return error;
}

/* The header, a NUL, and what begins each row. To be freed; NULL when memory runs out. */
static char *make_heading(const char *host)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    fputs(PI_GPU_LOG_MARK
          ",host,time,gpu,partition,vendor,name,bus_id,unique_id,state,throttle_reasons",
          stream);
    for (size_t i = 0; i < PI_GPU_METRIC_COUNT; i++)
        put_text(stream, pi_gpu_metric_info(i)->name);
    fprintf(stream, "\n%c%d", '\0', PI_GPU_LOG_VERSION);
    put_text(stream, host);
    fputc(',', stream);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

struct pi_error *pi_gpu_log_init(struct pi_gpu_log *log, const char *host)
{
    *log = (struct pi_gpu_log){.file = {.mark = PI_GPU_LOG_MARK,
                                        .keep = DEFAULT_KEEP,
                                        .max_bytes = INT64_MAX,
                                        .descriptor = -1},
                               .heading = make_heading(host)};
    log->file.header = log->heading;
    log->file.prefix = log->heading ? log->heading + strlen(log->heading) + 1 : NULL;
    return pi_error_unless_allocated(log->heading);
}

void pi_gpu_log_deinit(struct pi_gpu_log *log)
{
    pi_log_file_close(&log->file);
    pi_release_gpus(&log->selection);
    free(log->heading);
}

static struct pi_error *read_options(const struct pi_arguments *arguments, struct logger *logger)
{
    if (arguments->path_count != 1)
        return pi_error_create(PI_ERROR_ARGUMENT, "profileinsight gpu log gpu.csv",
                               "name one file to log to, or - for standard output");
    double mib = DEFAULT_MIB;
    struct pi_error *error = pi_option_duration(arguments, "interval", PI_MS, &logger->interval);
    error = error ? error : pi_option_duration(arguments, "duration", PI_MS, &logger->duration);
    error = error ? error : pi_option_number(arguments, "count", 1, &logger->count);
    error = error ? error : pi_option_number(arguments, "keep", 1, &logger->log.file.keep);
    error = error ? error : pi_option_real(arguments, "rotate", "MiB", &mib);
    logger->log.file.path = arguments->paths[0];
    logger->log.file.max_bytes = mib > 0 ? (int64_t)(mib * PI_MIB) : INT64_MAX;
    return error;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    struct logger logger = {.interval = PI_SECOND, .duration = INT64_MAX, .count = INT64_MAX};
    struct pi_arguments options = *arguments;
    options.path_count = 0;
    /* A limit on the file's size is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    struct pi_error *error = pi_gpu_log_init(&logger.log, pi_host_name(arguments).text);
    error = error ? error : read_options(arguments, &logger);
    error = error ? error : pi_select_gpus(&options, true, &logger.log.selection);
    error = error ? error : pi_catch_stop_signals();
    error = error ? error : pi_log_file_open(&logger.log.file);
    if (!error && logger.log.file.is_regular && isatty(STDERR_FILENO))
        fprintf(stderr, "Logging every %s. Ctrl-C stops.\n",
                pi_format_duration(logger.interval).text);
    error = error ? error : log_rounds(&logger);
    pi_gpu_log_deinit(&logger.log);
    return error;
}

static const struct pi_option log_options[] = {
    {"interval", "TIME", "between samples, as 200ms or 5s (default 1s)"},
    {"duration", "TIME", "stop after this long, as 90s, 10m or 2h"},
    {"count", "N", "stop after N samples of each device"},
    {"rotate", "MIB", "rename a file of this size to FILE.1 (default 100; 0 never does)"},
    {"keep", "N", "full files to keep, after which the oldest goes (default 5)"},
    {0},
};

const struct pi_command pi_command_gpu_log = {
    .name = "gpu log",
    .purpose = "sample at a set rate into a CSV file that `analyze` reads",
    .examples = "  profileinsight gpu log gpu.csv --interval 200ms\n"
                "  profileinsight analyze trace.json gpu.csv\n",
    .operands = "FILE",
    .option_lists = {log_options, pi_gpu_options},
    .run = run,
};
