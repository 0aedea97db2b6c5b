/* `record`: its options. */
#include <signal.h>

#include "base/text.h"
#include "cli/record/session.h"

#define DEFAULT_RATE 100
#define HIGHEST_RATE 2000

static const struct pi_option options[] = {
    {"output", "DIR", "a new folder for the recording (default: profileinsight-DATE)"},
    {"delay", "TIME", "begin no sooner than this after the start, as 90s or 10m"},
    {"duration", "TIME", "capture this long (default: 5s; without a GPU, 30s)"},
    {"steps", "N", "capture N steps, where the job marks them or uses PyTorch"},
    {"on-signal", "USR1|USR2", "capture each time that this program gets the signal"},
    {"stop", NULL, "end the job after the capture, and exit with 0"},
    {"pid", "N", "sample this running process and its children, and run nothing"},
    {"with", "LIST", "add connectors, such as mpi,openmp,kokkos,malloc"},
    {"without", "LIST", "leave out sampling, telemetry or collectors, such as cuda"},
    {"rate", "N", "samples of each thread in a second (default 100)"},
    {"color", "auto|always|never", "auto: on a terminal, unless NO_COLOR is set"},
    {0},
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* Calls `matches` for each word of each --without, and returns the first for which it holds. */
static const char *find_left_out(const struct pi_arguments *arguments, const char *name,
                                 bool (*matches)(const char *text, size_t length, const char *name))
{
    for (size_t i = 0; i < arguments->use_count; i++) {
        if (strcmp(arguments->uses[i].name, "without") != 0)
            continue;
        for (const char *at = arguments->uses[i].value; *at; at += *at == ',') {
            size_t length = strcspn(at, ",");
            if (matches(at, length, name))
                return at;
            at += length;
        }
    }
    return NULL;
}

bool pi_is_left_out(const struct pi_arguments *arguments, const char *name)
{
    return find_left_out(arguments, name, is_word) != NULL;
}

static bool is_unknown(const char *text, size_t length, const char *unused)
{
    (void)unused;
    bool is_known = is_word(text, length, "sampling") || is_word(text, length, "telemetry");
    for (const struct pi_launch_row *const *row = pi_launch_rows; *row; row++)
        is_known |= is_word(text, length, (*row)->name);
    return !is_known;
}

static struct pi_error *check_left_out(const struct pi_arguments *arguments)
{
    const char *word = find_left_out(arguments, NULL, is_unknown);
    if (!word)
        return NULL;
    char known[256] = "sampling, telemetry";
    for (const struct pi_launch_row *const *row = pi_launch_rows; *row; row++)
        snprintf(known + strlen(known), sizeof known - strlen(known), ", %s", (*row)->name);
    return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--without takes %s; not '%.*s'", known,
                           (int)strcspn(word, ","), word);
}

static struct pi_error *check_combination(const struct pi_arguments *arguments)
{
    static const char *const pairs[][2] = {
        {"pid", "stop"}, {"pid", "with"}, {"pid", "steps"}, {"on-signal", "delay"}};
    for (size_t i = 0; i < PI_COUNT(pairs); i++)
        if (pi_option_value(arguments, pairs[i][0]) && pi_option_value(arguments, pairs[i][1]))
            return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s and --%s do not go together",
                                   pairs[i][0], pairs[i][1]);
    if (pi_option_value(arguments, "pid") && arguments->path_count > 0)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "give --pid or a command, not both");
    return check_left_out(arguments);
}

static struct pi_error *read_options(const struct pi_arguments *arguments,
                                     struct pi_session *session)
{
    struct pi_recorder *recorder = &session->recorder;
    struct pi_record_orders *orders = &recorder->orders;
    *orders = (struct pi_record_orders){-1, -1, -1, pi_option_value(arguments, "on-signal")};
    int64_t rate = DEFAULT_RATE;
    int64_t process = 0;
    struct pi_error *error = check_combination(arguments);
    error = error ? error : pi_option_duration(arguments, "delay", 0, &orders->delay);
    error = error ? error : pi_option_duration(arguments, "duration", PI_MS, &orders->duration);
    error = error ? error : pi_option_number(arguments, "steps", 1, &orders->steps);
    error = error ? error : pi_option_number(arguments, "rate", 1, &rate);
    error = error ? error : pi_option_number(arguments, "pid", 1, &process);
    if (error)
        return error;
    if (rate > HIGHEST_RATE)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--rate is at most %d", HIGHEST_RATE);
    session->process = (int)pi_min(process, INT32_MAX);
    if (orders->is_on_request)
        session->signal = pi_option_choice(arguments, "on-signal") == 0 ? SIGUSR1 : SIGUSR2;
    recorder->stops_job = pi_option_value(arguments, "stop");
    recorder->sampling =
        (struct pi_sampler_options){.period = PI_SECOND / rate,
                                    .wants_stacks = !pi_is_left_out(arguments, "sampling"),
                                    .wants_telemetry = !pi_is_left_out(arguments, "telemetry")};
    return NULL;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    /* A thread that has failed may outlive this function. */
    static struct pi_session session = {.recorder = {.lock = PTHREAD_MUTEX_INITIALIZER},
                                        .notes_lock = PTHREAD_MUTEX_INITIALIZER,
                                        .gpu_capture = -1};
    session.arguments = arguments;
    struct pi_error *error = read_options(arguments, &session);
    if (error)
        return error;
    return session.process ? pi_record_process(&session) : pi_record_command(&session);
}

const struct pi_command pi_command_record = {
    .name = "record",
    .purpose = "run a job unchanged, capture a few seconds, and give the verdict",
    .examples = "  profileinsight record -- python train.py\n"
                "  profileinsight record --delay 2m --stop -- ./solver input.dat\n"
                "  srun profileinsight record --with mpi -- ./solver\n"
                "  profileinsight record --pid 4711\n",
    .operands = "-- COMMAND [ARGUMENT...]",
    .option_lists = {options},
    .run = run,
    .runs_command = true,
};
