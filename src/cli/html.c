/* --html and --open. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/results.h"
#include "export/page.h"

#define DEFAULT_PAGE "profileinsight-report.html"
/* A browser that is started directly runs on, and an opener that fails does so within this time. */
#define OPENER_PATIENCE_MS 1000
#define POLL_MS 10

extern char **environ;

const struct pi_option pi_html_options[] = {
    {"html", "FILE", "also write the report as one web page"},
    {"open", NULL, "show it in a browser (default FILE: " DEFAULT_PAGE ")"},
    {0},
};

struct pi_error *pi_html_begin(struct pi_output_file *file, const struct pi_arguments *arguments)
{
    const char *path = pi_option_value(arguments, "html");
    file->stream = NULL;
    if (!path && !pi_option_value(arguments, "open"))
        return NULL;
    if (path && strcmp(path, "-") == 0)
        return pi_error_create(PI_ERROR_ARGUMENT, "give a name such as report.html",
                               "--html takes a file, since the report goes to standard output");
    return pi_output_open(file, path ? path : DEFAULT_PAGE, arguments);
}

/* No shell sees the path, and being absolute it is no option. */
static bool start_browser(char *program, char *path)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    pid_t child;
    int failure =
        posix_spawnp(&child, program, &actions, NULL, (char *[]){program, path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    for (int waited = 0; !failure && waited < OPENER_PATIENCE_MS; waited += POLL_MS) {
        if (waitpid(child, &status, WNOHANG) != 0)
            break;
        usleep(POLL_MS * 1000);
    }
    return !failure && status == 0;
}

static bool open_in_browser(const char *path)
{
    char absolute[PATH_MAX];
    char *chosen = getenv("BROWSER");
    return realpath(path, absolute) && ((chosen && *chosen && start_browser(chosen, absolute)) ||
                                        start_browser("xdg-open", absolute));
}

struct pi_error *pi_html_finish(struct pi_output_file *file, const struct pi_arguments *arguments,
                                const struct pi_subject *runs,
                                const struct pi_comparison *comparison, struct pi_error *error)
{
    fflush(stdout);
    error = error || !file->stream ? error : pi_write_page(runs, comparison, file->stream);
    return pi_html_close(file, arguments, error);
}

struct pi_error *pi_html_close(struct pi_output_file *file, const struct pi_arguments *arguments,
                               struct pi_error *error)
{
    if (!file->stream)
        return error;
    fflush(stdout);
    error = pi_output_close(file, error);
    if (error)
        return error;
    bool failed = pi_option_value(arguments, "open") && !open_in_browser(file->path);
    fputs("Wrote ", stderr);
    pi_write_text(stderr, file->path, file->path + strlen(file->path));
    fputs(failed ? ". No browser started: copy the file to a machine that has one.\n" : "\n",
          stderr);
    return NULL;
}
