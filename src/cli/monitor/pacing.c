#include "cli/monitor/pacing.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "gpu/files.h"

/* A signal may arrive on one of the driver's threads, so its handler writes to a pipe. */
static int stop_pipe[2] = {-1, -1};

static void ask_to_stop(int number)
{
    int saved = errno;
    char byte = (char)number;
    if (write(stop_pipe[1], &byte, 1) < 0)
        errno = saved;
}

struct pi_error *pi_catch_stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    if (pipe(stop_pipe) != 0)
        return pi_error_create(PI_ERROR_IO, NULL, "cannot make a pipe: %s", strerror(errno));
    for (size_t i = 0; i < PI_COUNT(numbers); i++) {
        struct sigaction action;
        /* What nohup ignores stays ignored. */
        if (sigaction(numbers[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action =
            (struct sigaction){.sa_handler = ask_to_stop, .sa_flags = SA_RESETHAND | SA_RESTART};
        sigaction(numbers[i], &action, NULL);
    }
    return NULL;
}

bool pi_wait_until(int64_t deadline, int descriptor)
{
    struct pollfd watched[] = {{.fd = stop_pipe[0], .events = POLLIN},
                               {.fd = descriptor, .events = POLLIN}};
    for (;;) {
        int64_t left = pi_min(pi_max(deadline - pi_steady_time(), 0), PI_HOUR);
        int ready = poll(watched, PI_COUNT(watched), (int)(left / PI_MS));
        if (ready > 0)
            return !watched[0].revents;
        if (left < PI_MS) {
            nanosleep(&(struct timespec){.tv_nsec = left}, NULL);
            return true;
        }
    }
}

struct pi_host_name pi_host_name(const struct pi_arguments *arguments)
{
    struct pi_host_name name = {""};
    const char *sysroot = pi_option_value(arguments, "sysroot");
    int root = pi_open_folder(AT_FDCWD, sysroot ? sysroot : "/");
    pi_read_text(root, "proc/sys/kernel/hostname", name.text, sizeof name.text);
    pi_close_file(root);
    return name;
}
