#include "measure/snapshots.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "measure/settings.h"
#include "measure/thread.h"

/* The handler may have interrupted malloc(), which the writing needs. */
#define LONGEST_WAIT_IN_HANDLER (5 * PI_SECOND)
/* Waits between periodic snapshots are at least this many times as long as one takes. */
#define REST_PER_WORK 20

static struct watched_signal {
    const char *name;
    int number;
    bool is_request; /* Otherwise it keeps its meaning, after the snapshot. */
    struct sigaction earlier;
} signals[] = {
    {.name = "USR1", .number = SIGUSR1, .is_request = true},
    {.name = "USR2", .number = SIGUSR2, .is_request = true},
    {.name = "TERM", .number = SIGTERM},
    {.name = "INT", .number = SIGINT},
    {.name = "HUP", .number = SIGHUP},
    {.name = "XCPU", .number = SIGXCPU},
};

static bool is_wanted;
static bool is_running; /* Changed under the lock. */
static sem_t wake;
static uint64_t requested, served;

static void pass_on(const struct watched_signal *watched, siginfo_t *info, void *context)
{
    const struct sigaction *earlier = &watched->earlier;
    if (earlier->sa_handler == SIG_IGN || (earlier->sa_handler == SIG_DFL && watched->is_request))
        return;
    if (earlier->sa_handler == SIG_DFL || (earlier->sa_flags & SA_RESETHAND)) {
        sigaction(watched->number, earlier, NULL);
        raise(watched->number);
    } else if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(watched->number, info, context);
    } else {
        earlier->sa_handler(watched->number);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    const struct watched_signal *watched = signals;
    while (watched->number != number)
        watched++;
    uint64_t request = PI_ADD(requested, 1) + 1;
    sem_post(&wake);
    int64_t deadline = pi_steady_time() + LONGEST_WAIT_IN_HANDLER;
    while (!watched->is_request && PI_LOAD(is_running) && PI_LOAD(served) < request &&
           pi_steady_time() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = PI_MS}, NULL);
    errno = saved_errno;
    pass_on(watched, info, context);
}

static void watch(struct watched_signal *watched)
{
    struct sigaction *earlier = &watched->earlier;
    /* One that nohup ignores must stay ignored in the programs that the job starts. */
    if (sigaction(watched->number, NULL, earlier) != 0 ||
        (earlier->sa_handler == SIG_IGN && !watched->is_request))
        return;
    /* Whether the job's system calls are interrupted stays as its own handler had it. */
    bool has_handler = earlier->sa_handler != SIG_DFL && earlier->sa_handler != SIG_IGN;
    struct sigaction action = {
        .sa_sigaction = on_signal,
        .sa_mask = earlier->sa_mask,
        .sa_flags =
            SA_SIGINFO | (has_handler ? earlier->sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART),
    };
    sigaction(watched->number, &action, NULL);
}

void pi_snapshots_set_up(void)
{
    const char *names = pi_setting_get("SNAPSHOT_SIGNALS");
    if (*names && !pi_options.folder)
        pi_warn("PROFILEINSIGHT_SNAPSHOT_SIGNALS needs PROFILEINSIGHT_OUTPUT, and is ignored.");
    is_wanted = pi_options.folder && (pi_options.snapshot_ns > 0 || *names);
    if (!is_wanted)
        return;
    sem_init(&wake, 0, 0);
    for (size_t i = 0; i < PI_COUNT(signals); i++)
        if (pi_list_has(names, signals[i].name))
            watch(&signals[i]);
}

static void sleep_at_most(int64_t ns)
{
    int64_t deadline = pi_wall_time() + pi_max(ns, 0);
    sem_timedwait(&wake, &(struct timespec){deadline / PI_SECOND, deadline % PI_SECOND});
}

static bool main_thread_runs(void)
{
    char text[128] = "";
    int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const char *name_end = read(file, text, sizeof text - 3) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return name_end && name_end[2] != 'Z';
}

static bool may_be_alone(void)
{
    return !pi_any_thread_lives() && !main_thread_runs();
}

/* Ours must not be the last thread: a process whose main() calls pthread_exit() would never end. */
static bool stop_unless_needed(void)
{
    pi_lock();
    bool stops = !pi_any_thread_lives() || !pi_measure_is_on();
    if (stops)
        PI_STORE(is_running, false);
    pi_unlock();
    return stops;
}

/* The first waits are short and then double, so that a job killed early keeps something too. */
static void *write_snapshots(void *unused)
{
    pi_measure_enter();
    pthread_setname_np(pthread_self(), "pi-snapshots");
    int64_t period = pi_options.snapshot_ns;
    int64_t interval = pi_min(period, PI_SECOND);
    int64_t due = period > 0 ? pi_steady_time() + interval : INT64_MAX;
    for (bool is_last = false; !is_last || !stop_unless_needed();) {
        sleep_at_most(pi_min(due - pi_steady_time(), PI_SECOND));
        is_last = !pi_measure_is_on() || may_be_alone();
        uint64_t request = PI_LOAD(requested);
        int64_t begun = pi_steady_time();
        if (begun < due && request == PI_LOAD(served) && !(is_last && period > 0))
            continue;
        pi_warn_of_error(pi_measure_snapshot());
        PI_STORE(served, request);
        int64_t now = pi_steady_time();
        interval = pi_min(2 * interval, period);
        if (period > 0)
            due = now + pi_max(interval, REST_PER_WORK * (now - begun));
    }
    return unused;
}

void pi_snapshots_keep_running(void)
{
    if (!is_wanted)
        return;
    pi_lock();
    bool was_running = is_running;
    PI_STORE(is_running, true);
    pi_unlock();
    if (was_running)
        return;
    /* It inherits this mask, so the job's signals go to the job's threads. */
    sigset_t all, earlier;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    bool has_started = pthread_create(&thread, NULL, write_snapshots, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (has_started) {
        pthread_detach(thread);
        return;
    }
    pi_lock();
    PI_STORE(is_running, false);
    pi_unlock();
    pi_warn("no thread can be started for snapshots, so the files are written only at exit.");
}

void pi_snapshots_after_fork(void)
{
    is_running = false;
    served = requested;
    if (is_wanted)
        sem_init(&wake, 0, 0);
}
