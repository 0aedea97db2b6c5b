/* `time`: run a command, and say what it and its processes used. */
#include <unistd.h>

#include "base/arena.h"
#include "cli/timing/timing.h"
#include "measure/components/kernel_files.h"
#include "record/connectors.h"

#define DEFAULT_INTERVAL (200 * PI_MS)
#define SHORTEST_INTERVAL (10 * PI_MS)

static const struct pi_option options[] = {
    {"json", NULL, "write the result as JSON"},
    {"output", "FILE", "write it there, and not to standard error; %r is the rank"},
    {"history", "FILE", "write a row of CSV for each interval"},
    {"interval", "TIME", "between samples, as 50ms or 5s (default 200ms)"},
    {"counters", "NAME,...", "count these too; `avail counters` lists them"},
    {"network", NULL, "add the machine's network traffic"},
    {"device", "ID,...", "only these GPUs: an id from `gpu list`, a bus id or a unique id"},
    {"with", "NAME,...", "attach connectors; `avail connectors` lists them"},
    {"sysroot", "DIR", "read energy, network and GPUs from the sys/ and proc/ in DIR"},
    {0},
};

static struct pi_error *add_counters(struct pi_timing *timing, struct pi_arena *arena,
                                     const char *list)
{
    while (*list) {
        size_t length = strcspn(list, ",");
        struct pi_timed_counter counter = {.name = pi_arena_copy(arena, list, length)};
        if (counter.name && !pi_perf_look_up(counter.name, &counter.recipe))
            return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight avail counters` lists them",
                                   "there is no counter '%s'", counter.name);
        if (!counter.name || !PI_PUSH(&timing->counters, counter))
            return pi_error_no_memory();
        list += length + (list[length] == ',');
    }
    return NULL;
}

static struct pi_error *take_option(const char *name, const char *value, struct pi_timing *timing,
                                    struct pi_launch *launch)
{
    if (strcmp(name, "counters") == 0)
        return add_counters(timing, &launch->arena, value);
    if (strcmp(name, "device") == 0)
        return pi_setting_set("GPUS", value);
    if (strcmp(name, "sysroot") == 0)
        return pi_set_machine_root(value);
    struct pi_error *error = strcmp(name, "with") == 0 ? pi_connectors_attach(launch, value) : NULL;
    if (!error || pi_error_code(error) != PI_ERROR_IO)
        return error;
    pi_write_warning(stderr, (struct pi_style){.width = PI_SCREEN_WIDTH}, pi_error_message(error));
    pi_error_destroy(error);
    return NULL;
}

static struct pi_error *take_options(const struct pi_arguments *arguments, struct pi_timing *timing,
                                     struct pi_launch *launch)
{
    timing->interval_ns = DEFAULT_INTERVAL;
    struct pi_error *error =
        pi_option_duration(arguments, "interval", SHORTEST_INTERVAL, &timing->interval_ns);
    timing->wants_network = pi_option_value(arguments, "network");
    for (size_t i = 0; !error && i < arguments->use_count; i++)
        error = take_option(arguments->uses[i].name, arguments->uses[i].value, timing, launch);
    return error ? error : pi_error_unless_allocated(!launch->lacks_memory);
}

/* In one write, so that the reports of ranks do not mix. */
static void print_report(const struct pi_timing *timing, bool as_json)
{
    char *text = NULL;
    size_t size = 0;
    FILE *buffer = open_memstream(&text, &size);
    if (buffer)
        pi_write_timing(timing, as_json, buffer);
    if (buffer && fclose(buffer) == 0)
        fwrite(text, 1, size, stderr);
    else
        pi_write_timing(timing, as_json, stderr);
    free(text);
}

static struct pi_error *follow_and_report(const struct pi_arguments *arguments,
                                          struct pi_timing *timing)
{
    bool as_json = pi_option_value(arguments, "json");
    pi_timing_prepare(timing);
    struct pi_error *error = pi_child_release(&timing->child);
    bool has_run = !error;
    if (has_run)
        pi_timing_follow(timing);
    *arguments->ending = timing->child.status;
    if (has_run && *timing->report_path.text)
        pi_write_timing(timing, as_json, timing->report.stream);
    if (*timing->report_path.text)
        error = pi_output_close(&timing->report, error);
    /* A long run's result is not lost to a full disk. */
    if (has_run && (error || !*timing->report_path.text))
        print_report(timing, as_json);
    if (!error && timing->history && ferror(timing->history))
        return pi_error_in_file(
            pi_error_create(PI_ERROR_IO, NULL, "some of its rows could not be written"),
            timing->history_path.text);
    return error;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    static struct pi_timing timing;
    timing.program = arguments->paths[0];
    timing.place = pi_launched_rank();
    gethostname(timing.host, sizeof timing.host - 1);
    struct pi_launch launch;
    pi_launch_init(&launch, (char *const *)arguments->paths);
    struct pi_error *error = take_options(arguments, &timing, &launch);
    const char *const *environment =
        pi_option_value(arguments, "with") ? (const char *const *)launch.environment.items : NULL;
    error = error ? error : pi_child_start(&timing.child, arguments->paths, environment);
    if (!error) {
        error = pi_open_timing_files(arguments, &timing);
        error = error ? error : follow_and_report(arguments, &timing);
        if (timing.history)
            fclose(timing.history);
        pi_child_close(&timing.child);
    }
    pi_timing_release(&timing);
    pi_launch_deinit(&launch);
    return error;
}

const struct pi_command pi_command_time = {
    .name = "time",
    .purpose = "run a command, and say what it used: CPU, memory, I/O and GPUs",
    .examples =
        "  profileinsight time -- python train.py\n"
        "  profileinsight time --counters cycles,PAPI_FP_OPS --history run.csv -- ./solver\n"
        "  mpirun -n 8 profileinsight time --json --output time-%r.json -- ./solver\n",
    .operands = "-- COMMAND [ARGUMENT...]",
    .option_lists = {options},
    .run = run,
    .runs_command = true,
};
