#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for ppoll()
#include "record/child.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define CANNOT_RUN 126
#define NOT_FOUND 127

/* Our own faults stay ours. */
static sigset_t watched_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    sigdelset(&signals, SIGBUS);
    return signals;
}

static sigset_t only(int number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    return signals;
}

static bool has_children(void)
{
    siginfo_t any;
    return waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* As exec() will, so that a signal which is already waiting does not run our code. */
static void forget_handlers(void)
{
    struct sigaction action;
    for (int number = 1; number <= SIGSYS; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
}

_Noreturn static void become_command(const struct pi_child *child, const char *const *words,
                                     const char *const *environment)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    forget_handlers();
    for (; environment && *environment; environment++)
        if (strchr(*environment, '=') ? putenv((char *)*environment) : unsetenv(*environment))
            _exit(CANNOT_RUN);
    char byte;
    if (recv(child->gate, &byte, 1, 0) != 1)
        _exit(CANNOT_RUN);
    sigprocmask(SIG_SETMASK, &child->former_mask, NULL);
    execvp(words[0], (char *const *)words);
    int number = errno;
    send(child->gate, &number, sizeof number, MSG_NOSIGNAL);
    _exit(number == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

struct pi_error *pi_child_start(struct pi_child *child, const char *const *words,
                                const char *const *environment)
{
    *child = (struct pi_child){.name = words[0], .parent = getpid(), .gate = -1};
    sigset_t signals = watched_signals();
    sigprocmask(SIG_BLOCK, &signals, &child->former_mask);
    /* While it is ignored, the kernel keeps no exit status. */
    void (*former_handler)(int) = signal(SIGCHLD, SIG_DFL);
    if (has_children())
        (void)pi_list_children(getpid(), &child->strangers);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int ends[2] = {-1, -1};
    child->descriptor = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (child->descriptor >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
        (child->pid = fork()) == 0) {
        close(ends[0]);
        child->gate = ends[1];
        signal(SIGCHLD, former_handler);
        become_command(child, words, environment);
    }
    int number = errno;
    child->gate = ends[0];
    if (ends[1] >= 0)
        close(ends[1]);
    if (child->pid > 0)
        return NULL;
    pi_child_close(child);
    return pi_error_create(PI_ERROR_IO, NULL, "cannot start a process: %s", strerror(number));
}

static const char *hint_at_running(const char *name, int number)
{
    bool exists = access(name, F_OK) == 0;
    if (exists && pi_matches(name, ".py$"))
        return "put python before it";
    if (number == EACCES)
        return "check that it is a program, and `chmod +x` it";
    if (number != ENOENT)
        return NULL;
    if (exists)
        return strchr(name, '/') ? "check the interpreter that it names: that is missing"
                                 : "put ./ before it";
    if (strchr(name, ' '))
        return "leave out the quotes, or for a pipeline use `sh -c '...'`";
    if (strchr(name, '='))
        return "set the variable before profileinsight, or put env before it";
    return "check its name, and that your environment is active";
}

struct pi_error *pi_child_release(struct pi_child *child)
{
    /* What it has done so far will be in its CPU time, so it belongs in its wall time. */
    clockid_t clock;
    int64_t used_ns = clock_getcpuclockid(child->pid, &clock) == 0 ? pi_read_clock(clock) : 0;
    child->start_ns = pi_steady_time() - used_ns;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    int number = 0;
    bool has_failed = read(child->gate, &number, sizeof number) == sizeof number;
    close(child->gate);
    child->gate = -1;
    if (!has_failed)
        return NULL;
    pi_child_wait(child, -1);
    bool is_missing = number == ENOENT && !strchr(child->name, '/');
    return pi_error_create(PI_ERROR_IO, hint_at_running(child->name, number), "cannot run '%s': %s",
                           child->name, is_missing ? "command not found" : strerror(number));
}

static bool is_of_tree(const struct pi_child *child, pid_t pid)
{
    for (size_t i = 0; i < child->strangers.count; i++)
        if (child->strangers.items[i] == pid)
            return false;
    return pid != child->witness.pid;
}

/* Its pid may come again, in the tree. */
static void forget_stranger(struct pi_child *child, pid_t pid)
{
    if (pid == child->witness.pid)
        pi_witness_forget(&child->witness);
    for (size_t i = 0; i < child->strangers.count; i++)
        if (child->strangers.items[i] == pid)
            child->strangers.items[i] = child->strangers.items[--child->strangers.count];
}

static void reap(struct pi_child *child)
{
    for (;;) {
        siginfo_t event = {0};
        if (waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT) != 0 || !event.si_pid)
            return;
        if (event.si_pid == child->pid)
            child->end_ns = pi_steady_time();
        struct pi_resources ignored = {0};
        int status =
            pi_reap(event.si_pid, is_of_tree(child, event.si_pid) ? &child->ended : &ignored);
        forget_stranger(child, event.si_pid);
        if (event.si_pid == child->pid && !child->has_ended) {
            child->has_ended = true;
            child->status = status;
        }
    }
}

static void note_stopping(struct pi_child *child)
{
    siginfo_t event = {0};
    if (waitid(P_PID, (id_t)child->pid, &event, WSTOPPED | WCONTINUED | WNOHANG) == 0 &&
        event.si_pid)
        child->is_stopped = event.si_code != CLD_CONTINUED;
}

/* Only if we were asked to: whoever stops the command by its pid would not wake us again. */
static void stop_with_command(struct pi_child *child)
{
    sigset_t stop = only(child->stop_signal);
    /* From here on a SIGCONT cancels it, so that none is missed. */
    raise(child->stop_signal);
    note_stopping(child);
    if (!child->is_stopped)
        sigtimedwait(&stop, NULL, &(struct timespec){0});
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    child->stop_signal = 0;
}

static void pass_on(struct pi_child *child, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    pid_t sender = (pid_t)signal->ssi_pid;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
        child->stop_signal = number == SIGCONT ? 0 : number;
    /* As a failed write of ours. */
    if (sender == getpid())
        return;
    bool was_for_group = child->witness.pid ? pi_witness_got(&child->witness, number, sender)
                                            : signal->ssi_code == SI_KERNEL;
    if (sender == child->pid || (was_for_group && getpgid(child->pid) == getpgrp()))
        return;
    union sigval value;
    memcpy(&value, &signal->ssi_ptr, sizeof value);
    if (signal->ssi_code == SI_QUEUE)
        sigqueue(child->pid, number, value);
    else
        kill(child->pid, number);
}

static void take_signals(struct pi_child *child)
{
    struct signalfd_siginfo signal;
    while (!child->has_ended && read(child->descriptor, &signal, sizeof signal) == sizeof signal) {
        if (signal.ssi_signo == SIGCHLD) {
            note_stopping(child);
            reap(child);
        } else if ((int)signal.ssi_signo == child->kept_signal) {
            child->kept_count++;
        } else {
            pass_on(child, &signal);
        }
    }
    if (!child->has_ended && child->is_stopped && child->stop_signal)
        stop_with_command(child);
}

bool pi_child_wait(struct pi_child *child, int64_t patience_ns)
{
    int64_t deadline = pi_steady_time() + patience_ns;
    for (take_signals(child); !child->has_ended; take_signals(child)) {
        int64_t now = pi_steady_time();
        int64_t left = patience_ns < 0 ? PI_HOUR : deadline - now;
        /* The shortest commands are spared its cost. A caller that polls may not be back soon. */
        int64_t until_witness = patience_ns == 0 ? 0 : child->start_ns + PI_WITNESS_DELAY_NS - now;
        if (!child->witness.was_tried && until_witness <= 0)
            pi_witness_start(&child->witness, child->name);
        if (left <= 0)
            break;
        left = child->witness.was_tried ? left : pi_min(left, until_witness);
        ppoll(&(struct pollfd){.fd = child->descriptor, .events = POLLIN}, 1,
              &(struct timespec){.tv_sec = left / PI_SECOND, .tv_nsec = left % PI_SECOND}, NULL);
    }
    if (child->has_ended)
        pi_witness_dismiss(&child->witness);
    return child->has_ended;
}

bool pi_child_list_tree(const struct pi_child *child, pi_pids *pids)
{
    pids->count = 0;
    if (child->has_ended && !has_children())
        return true;
    bool fits = pi_list_children(child->parent, pids);
    size_t kept = 0;
    for (size_t i = 0; i < pids->count; i++)
        if (is_of_tree(child, pids->items[i]))
            pids->items[kept++] = pids->items[i];
    pids->count = kept;
    return fits && pi_add_descendants(pids);
}

pid_t pi_child_fork_aside(struct pi_child *child)
{
    pid_t pid = PI_RESERVE(&child->strangers, child->strangers.count + 1) ? fork() : -1;
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != child->parent)
            _exit(0);
        pi_close_descriptors(-1);
    }
    if (pid >= 0)
        child->strangers.items[child->strangers.count++] = pid ? pid : getpid();
    return pid;
}

void pi_child_close(struct pi_child *child)
{
    if (child->gate >= 0)
        close(child->gate);
    if (child->gate >= 0 && child->pid > 0 && !child->has_ended) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    pi_witness_stop(&child->witness);
    struct signalfd_siginfo late;
    while (child->has_ended && read(child->descriptor, &late, sizeof late) > 0)
        continue;
    if (child->descriptor >= 0)
        close(child->descriptor);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sigprocmask(SIG_SETMASK, &child->former_mask, NULL);
    free(child->strangers.items);
    child->strangers = (pi_pids){0};
    child->descriptor = child->gate = -1;
}

int pi_end_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* Our core would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t fatal = only(WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    /* The first process of a container outlives that. */
    return 128 + WTERMSIG(status);
}
