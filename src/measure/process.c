#include "measure/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "measure/calls.h"
#include "measure/files.h"
#include "measure/identity.h"
#include "measure/registry.h"
#include "measure/selection.h"
#include "measure/settings.h"
#include "measure/snapshots.h"
#include "measure/stream.h"
#include "measure/thread.h"
#include "measure/ticks.h"
#include "measure/timeline.h"

/* Components and forwarders open libraries, and a thread that waits may hold the loader's lock. */
#define LONGEST_WAIT_FOR_START (2 * PI_SECOND)

enum stage {
    UNUSED,
    LOADING_SETTINGS,
    OPENING_LIBRARIES,
    RUNNING,
};

int pi_measure_off;
struct pi_toolkit pi_toolkit;
static int stage;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void pi_lock(void)
{
    pthread_mutex_lock(&lock);
}

void pi_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void pi_set_detour(enum pi_detour detour, bool is_set)
{
    if (is_set)
        __atomic_fetch_or(&pi_toolkit.detours, detour, __ATOMIC_ACQ_REL);
    else
        __atomic_fetch_and(&pi_toolkit.detours, ~(unsigned)detour, __ATOMIC_ACQ_REL);
}

/* False if it was off already. */
static bool switch_off(void)
{
    pi_set_detour(PI_DETOUR_OFF, true);
    return !__atomic_exchange_n(&pi_measure_off, 1, __ATOMIC_ACQ_REL);
}

/* Under `profileinsight record`, regions go into its trace too. */
static void listen_for_record(void)
{
    const char *path = secure_getenv("PROFILEINSIGHT_RECORD_LIBRARY");
    if (!path)
        return;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct pi_listener *listener = library ? dlsym(library, "pi_record_listener") : NULL;
    if (listener)
        pi_warn_of_error(pi_listener_add(listener));
    else
        pi_warn("regions are not recorded: %s.", dlerror());
}

static void start(void)
{
    pi_settings_load();
    if (!pi_options.is_enabled) {
        switch_off();
        return;
    }
    pi_ticks_start();
    pi_identity_load();
    if (pi_list_has(pi_setting_get("REPORT"), "stderr"))
        pi_keep_stderr();
    PI_STORE(pi_toolkit.start_unix_ns, pi_wall_time());
    pi_set_detour(PI_DETOUR_TIMELINE, pi_options.keeps_timeline);
    if (pi_options.starts_paused)
        PI_ADD(pi_toolkit.detours, PI_DETOUR_PAUSE);
    pi_snapshots_set_up();
    PI_STORE(stage, OPENING_LIBRARIES);
    pi_selection_load();
    const char *tools = pi_setting_get("FORWARD");
    if (*tools)
        pi_start_forwarding(tools);
    listen_for_record();
}

static void wait_for_start(void)
{
    int64_t deadline = pi_steady_time() + LONGEST_WAIT_FOR_START;
    for (int now; (now = PI_LOAD(stage)) == LOADING_SETTINGS || now == OPENING_LIBRARIES;) {
        if (now == OPENING_LIBRARIES && pi_steady_time() > deadline)
            PI_STORE(stage, RUNNING);
        nanosleep(&(struct timespec){.tv_nsec = 50 * PI_US}, NULL);
    }
}

bool pi_toolkit_start(void)
{
    int expected = UNUSED;
    if (PI_LOAD(stage) == RUNNING || !pi_measure_is_on())
        return pi_measure_is_on();
    int saved_errno = errno, cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (__atomic_compare_exchange_n(&stage, &expected, LOADING_SETTINGS, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
        start();
        PI_STORE(stage, RUNNING);
    } else {
        wait_for_start();
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return pi_measure_is_on();
}

static void change_pauses(int change)
{
    if (pi_measure_enter()) {
        pi_toolkit_start();
        pi_measure_leave();
    }
    unsigned detours = PI_LOAD(pi_toolkit.detours);
    while ((change > 0 || detours >= PI_DETOUR_PAUSE) &&
           !__atomic_compare_exchange_n(&pi_toolkit.detours, &detours,
                                        detours + (unsigned)(change * PI_DETOUR_PAUSE), false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
}

void pi_measure_pause(void)
{
    change_pauses(1);
}

void pi_measure_resume(void)
{
    change_pauses(-1);
}

/* The regions stay open, since destructors may yet end them. */
static void wind_down(void)
{
    struct pi_thread *thread = pi_local.thread;
    bool has_entered = pi_measure_enter();
    if (thread && has_entered) {
        pi_collect_late_values(thread, PI_COLLECT_WAIT);
        for (struct pi_node *node = thread->current; node->parent; node = node->parent)
            if (node->state == PI_NODE_DETAILED)
                pi_listeners_end(node->call, node, pi_steady_time());
    }
    pi_listeners_finish();
    if (has_entered)
        pi_measure_leave();
}

void pi_wind_down_at_exit(void)
{
    atexit(wind_down);
}

void pi_measure_finish(void)
{
    bool has_started = PI_LOAD(stage) >= OPENING_LIBRARIES;
    if (!switch_off())
        return;
    int saved_errno = errno;
    /* A signal handler may exit while its thread is inside, and then the tree is left alone. */
    bool has_entered = pi_measure_enter();
    if (has_entered && pi_local.thread)
        pi_thread_settle(pi_local.thread, "exit");
    pi_listeners_finish();
    if (has_started)
        pi_write_final_results();
    if (has_entered)
        pi_measure_leave();
    errno = saved_errno;
}

/* After the program's own exit handlers and destructors, whose regions count too. */
__attribute__((destructor)) static void finish_at_exit(void)
{
    pi_measure_finish();
}

/*
 * The child starts from nothing. No lock is taken before the fork: what the child keeps only grows,
 * by publishing a finished item last.
 */
static void after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (stage == UNUSED)
        return;
    stage = stage == LOADING_SETTINGS ? UNUSED : RUNNING;
    pi_toolkit.losses = (struct pi_losses){0};
    pi_toolkit.start_unix_ns = pi_wall_time();
    pi_pools_after_fork();
    pi_threads_after_fork();
    pi_spans_after_fork();
    pi_timeline_after_fork();
    pi_files_after_fork();
    pi_stderr_after_fork();
    pi_snapshots_after_fork();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}
