/* AMD's rocprofv3 runs the job. It becomes the job by exec(), and writes when each process ends. */
#include "record/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "record/protocol.h"

#define CHOSEN_PROGRAM "PROFILEINSIGHT_ROCPROFV3"
#define LONGEST_HELP (128 * PI_KIB)
#define HELP_PATIENCE_MS 20000
/* Its clock starts with the process, not with the first kernel, so this has to cover start-up. */
#define DEFAULT_PERIOD (30 * PI_SECOND)

/* The first of the folders, which colons separate, that has the program. Empty if none does. */
static struct pi_path find_program(const char *folders, const char *below)
{
    for (size_t length; folders && *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        struct pi_path path = pi_format_path("%.*s%s/rocprofv3", (int)length, folders, below);
        if (length > 0 && access(path.text, X_OK) == 0)
            return path;
    }
    return (struct pi_path){""};
}

static struct pi_path installed_program(const struct pi_launch *launch)
{
    struct pi_path path = find_program(pi_launch_variable(launch, "PATH"), "");
    path = *path.text ? path : find_program(pi_launch_variable(launch, "ROCM_PATH"), "/bin");
    return *path.text ? path : find_program("/opt/rocm", "/bin");
}

/* rocprofv3 and PyTorch's profiler exclude each other, and only the command can tell us which. */
static bool may_be_left_to_pytorch(const struct pi_launch *launch)
{
    const char *modules = pi_launch_variable(launch, "PYTHONPATH");
    for (size_t i = 0; modules && strstr(modules, launch->libraries) && i < launch->command.count;
         i++) {
        const char *slash = strrchr(launch->command.items[i], '/');
        if (pi_matches(slash ? slash + 1 : launch->command.items[i],
                       "^python|.py$|^torchrun$|^accelerate$|^deepspeed$|^vllm$"))
            return true;
    }
    return false;
}

static bool read_all(int descriptor, char *text, size_t size)
{
    struct pollfd source = {descriptor, POLLIN, 0};
    ssize_t count = 1;
    for (size_t filled = 0; count > 0 && poll(&source, 1, HELP_PATIENCE_MS) > 0;
         filled += count > 0 ? (size_t)count : 0)
        count = read(descriptor, text + filled, size - filled);
    return count == 0;
}

/* Shows that it runs, before the job depends on it, and which options this version has. */
static bool read_help(const char *program, char *help)
{
    extern char **environ;
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *words[] = {(char *)program, "--help", NULL};
    pid_t child;
    bool runs = posix_spawnp(&child, program, &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    bool is_whole = runs && read_all(ends[0], help, LONGEST_HELP);
    close(ends[0]);
    if (runs && !is_whole)
        kill(child, SIGKILL);
    if (runs)
        waitpid(child, NULL, 0);
    return is_whole && strstr(help, "--kernel-trace");
}

/* CSV is the format that all versions write, and it holds none of the job's environment. */
static const char *wrap(struct pi_launch *launch, const char *program, const char *help)
{
    const struct pi_record_orders *orders = &launch->orders;
    bool has_periods = strstr(help, "--collection-period");
    if (!has_periods && (orders->delay > 0 || orders->duration >= 0))
        return "this rocprofv3 records only whole runs: drop --delay and --duration, or update "
               "ROCm";
    int64_t duration = orders->duration >= 0 ? orders->duration
                       : orders->delay > 0   ? PI_DEFAULT_DURATION
                                             : DEFAULT_PERIOD;
    struct pi_path period = pi_format_path("%.3f:%.3f:1", (double)pi_max(orders->delay, 0) / 1e9,
                                           (double)duration / 1e9);
    const char *words[16] = {program,
                             "--hip-runtime-trace",
                             "--kernel-trace",
                             "--memory-copy-trace",
                             "--marker-trace",
                             "--output-format",
                             "csv",
                             "--output-directory",
                             launch->folder,
                             "--output-file",
                             "%hostname%-%pid%"};
    size_t count = 11;
    if (has_periods) {
        words[count++] = "--collection-period";
        words[count++] = period.text;
    }
    words[count] = "--";
    pi_launch_wrap(launch, words);
    launch->reports_at_exit = true;
    return NULL;
}

static const char *prepare(struct pi_launch *launch)
{
    const char *chosen = pi_launch_variable(launch, CHOSEN_PROGRAM);
    bool is_chosen = chosen && *chosen;
    if (!is_chosen && !pi_path_exists("/dev/kfd"))
        return NULL;
    struct pi_path program = is_chosen ? pi_format_path("%s", chosen) : installed_program(launch);
    /* The display's GPU has that device too, so only a machine with ROCm hears of it. */
    if (!*program.text)
        return pi_path_exists("/opt/rocm") ? "this ROCm lacks rocprofv3, which came with 6.2"
                                           : NULL;
    if (pi_launch_variable(launch, "ROCP_TOOL_LIBRARIES"))
        return "another tool is injected through ROCP_TOOL_LIBRARIES";
    if (may_be_left_to_pytorch(launch))
        return "the GPU is left to PyTorch's profiler; for other Python jobs add --without pytorch";
    if (launch->orders.is_on_request)
        return "rocprofv3 cannot capture on a signal";
    if (strpbrk(launch->folder, "%{"))
        return "rocprofv3 would expand the % or { in the folder's path";
    char *help = calloc(LONGEST_HELP + 1, 1);
    const char *reason = help && read_help(program.text, help) ? wrap(launch, program.text, help)
                                                               : "`rocprofv3 --help` fails";
    free(help);
    return reason;
}

const struct pi_launch_row pi_launch_rocm = {"rocm", prepare};
