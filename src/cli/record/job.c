/* The main thread starts the job and passes its signals on. It never waits for the recorder. */
#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/installation.h"
#include "base/text.h"
#include "cli/record/session.h"
#include "record/births.h"
#include "record/child.h"
#include "record/connectors.h"
#include "record/sampling/perf.h"

#define LISTING_INTERVAL (50 * PI_MS)
/* Between asking a job to end, and killing it. */
#define STOP_PATIENCE (10 * PI_SECOND)

static void set_number(struct pi_launch *launch, const char *name, int64_t number)
{
    /* Empty is unset, and overrides what an outer `record` has set. */
    if (number >= 0 || pi_launch_variable(launch, name))
        pi_launch_set(launch, name,
                      number >= 0 ? pi_arena_format(&launch->arena, "%" PRId64, number) : "");
}

static void set_default(struct pi_launch *launch, const char *name, const char *value)
{
    if (!pi_launch_variable(launch, name))
        pi_launch_set(launch, name, value);
}

static struct pi_error *add_connectors(struct pi_session *session, struct pi_launch *launch)
{
    const struct pi_arguments *arguments = session->arguments;
    for (size_t i = 0; i < arguments->use_count; i++) {
        if (strcmp(arguments->uses[i].name, "with") != 0)
            continue;
        struct pi_error *error = pi_connectors_attach(launch, arguments->uses[i].value);
        if (error && pi_error_code(error) == PI_ERROR_ARGUMENT)
            return error;
        if (error)
            pi_note(session, "%s", pi_error_message(error));
        pi_error_destroy(error);
        /* The job must neither print more, nor wait more, than it does alone. */
        set_default(launch, "PROFILEINSIGHT_REPORT", "off");
        set_default(launch, "PROFILEINSIGHT_MPI_WAIT", "0");
        set_default(launch, "PROFILEINSIGHT_KOKKOS_FENCE", "0");
    }
    return NULL;
}

/* NULL, or why it cannot. */
static const char *add_timer(struct pi_sampler_options *sampling, struct pi_launch *launch)
{
    char path[64];
    struct pi_timer_slots *slots = pi_create_timer_slots(sampling->period, path);
    const char *reason =
        slots ? pi_launch_preload(launch, pi_arena_format(&launch->arena, "%s/" PI_TIMER_LIBRARY,
                                                          launch->libraries))
              : "there is no memory to share with it";
    if (!reason)
        pi_launch_set(launch, PI_RECORD_TIMER, path);
    sampling->timer = reason ? NULL : slots;
    return reason;
}

static void add_collectors(struct pi_session *session, struct pi_launch *launch)
{
    struct pi_recorder *recorder = &session->recorder;
    const struct pi_record_orders *orders = &recorder->orders;
    launch->orders = *orders;
    launch->folder = recorder->recording.path.text;
    launch->libraries = pi_library_folder(&launch->arena);
    launch->libraries = launch->libraries ? launch->libraries : "";
    launch->library =
        pi_arena_format(&launch->arena, "%s/libprofileinsight-record.so", launch->libraries);
    launch->lacks_memory |= !launch->library;
    pi_launch_set(launch, PI_RECORD_FOLDER, launch->folder);
    set_number(launch, PI_RECORD_START, orders->delay < 0 ? -1 : pi_wall_time() + orders->delay);
    set_number(launch, PI_RECORD_DURATION, orders->duration);
    set_number(launch, PI_RECORD_STEPS, orders->steps);
    set_number(launch, PI_RECORD_ON_REQUEST, orders->is_on_request ? 1 : -1);
    for (const struct pi_launch_row *const *row = pi_launch_rows; *row && launch->library; row++) {
        const char *reason =
            pi_is_left_out(session->arguments, (*row)->name) ? NULL : (*row)->prepare(launch);
        if (reason && recorder->recording.launcher == 0)
            pi_note(session, "the collector %s is off: %s", (*row)->name, reason);
    }
    if (recorder->sampling.wants_stacks && pi_perf_refusal())
        session->sampling_limit = add_timer(&recorder->sampling, launch);
    recorder->has_collectors = true;
    recorder->reports_at_exit = launch->reports_at_exit;
}

static bool wants_listing(const struct pi_recorder *recorder, struct pi_births *births)
{
    return recorder->wants_processes && pi_is_listing_due(births, pi_steady_time());
}

static void hand_over(struct pi_recorder *recorder, pi_pids *processes, struct pi_births *births)
{
    if (pthread_mutex_trylock(&recorder->lock) != 0) {
        pi_make_listing_due(births);
        return;
    }
    pi_pids old = recorder->processes;
    recorder->processes = *processes;
    *processes = old;
    recorder->has_new_processes = true;
    pthread_mutex_unlock(&recorder->lock);
}

static void announce(struct pi_session *session)
{
    if (session->signal && session->recorder.recording.launcher == 0)
        pi_note(session, "to capture, run: kill -%s %d",
                pi_option_value(session->arguments, "on-signal"), getpid());
}

static void signal_tree(const struct pi_child *child, int number)
{
    pi_pids tree = {0};
    pi_child_list_tree(child, &tree);
    for (size_t i = 0; i < tree.count; i++)
        kill(tree.items[i], number);
    free(tree.items);
}

/* The command is asked first, since it may end its own children in good order. */
static void stop_job(struct pi_child *child)
{
    kill(child->pid, SIGTERM);
    kill(child->pid, SIGCONT);
    bool has_obeyed = pi_child_wait(child, STOP_PATIENCE);
    signal_tree(child, has_obeyed ? SIGTERM : SIGKILL);
    pi_child_wait(child, -1);
}

/* True if it was stopped. */
static bool look_after(struct pi_session *session, struct pi_child *child)
{
    struct pi_recorder *recorder = &session->recorder;
    pi_pids processes = {0};
    struct pi_births births;
    pi_births_init(&births);
    bool is_stopped = false;
    for (int64_t pause = PI_MS; !pi_child_wait(child, session->is_recorder_done ? -1 : pause);) {
        if (child->kept_count > 0)
            recorder->is_requested = true;
        child->kept_count = 0;
        if ((is_stopped = recorder->wants_job_stopped)) {
            stop_job(child);
            break;
        }
        int64_t before = pi_read_clock(CLOCK_THREAD_CPUTIME_ID);
        if (wants_listing(recorder, &births) && pi_child_list_tree(child, &processes))
            hand_over(recorder, &processes, &births);
        int64_t spent = pi_read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
        pause = pi_max(pi_min(2 * pause, LISTING_INTERVAL), pi_min(200 * spent, PI_SECOND));
    }
    pi_births_deinit(&births);
    free(processes.items);
    return is_stopped;
}

static struct pi_error *run_job(struct pi_session *session, const char *const *words,
                                const char *const *environment, bool is_recorded)
{
    struct pi_recorder *recorder = &session->recorder;
    /* The job inherits this, so the signal harms no worker if it is sent to the whole group. */
    if (session->signal)
        signal(session->signal, SIG_IGN);
    struct pi_child child;
    struct pi_error *error = pi_child_start(&child, words, environment);
    if (error)
        return error;
    child.kept_signal = session->signal;
    error = pi_child_release(&child);
    recorder->start = child.start_ns;
    is_recorded = is_recorded && !error && PI_PUSH(&recorder->processes, child.pid) &&
                  pi_start_recorder(session);
    session->is_recorder_done |= !is_recorded;
    if (is_recorded)
        announce(session);
    *session->arguments->ending = look_after(session, &child) ? 0 : child.status;
    if (is_recorded)
        pi_join_recorder(session);
    int status = *session->arguments->ending;
    if (session->has_verdict && session->has_outlasted_job && WIFEXITED(status) &&
        WEXITSTATUS(status) != 0)
        pi_note(session,
                "the job failed with status %d, so the verdict may not be of its usual work",
                WEXITSTATUS(status));
    pi_child_close(&child);
    return error;
}

struct pi_error *pi_record_command(struct pi_session *session)
{
    const struct pi_arguments *arguments = session->arguments;
    struct pi_launch launch;
    pi_launch_init(&launch, (char *const *)arguments->paths);
    struct pi_error *error = add_connectors(session, &launch);
    if (!error)
        error =
            pi_create_recording(pi_option_value(arguments, "output"), &session->recorder.recording);
    if (!error)
        add_collectors(session, &launch);
    error = error ? error : pi_error_unless_allocated(!launch.lacks_memory);
    if (!error) {
        error = run_job(session, (const char *const *)launch.command.items,
                        (const char *const *)launch.environment.items, true);
        pi_remove_empty_recording(&session->recorder.recording);
    } else if (pi_error_code(error) != PI_ERROR_ARGUMENT) {
        pi_note(session, "the job runs unrecorded: %s", pi_error_message(error));
        pi_error_destroy(error);
        error = run_job(session, arguments->paths, NULL, false);
    }
    pi_launch_deinit(&launch);
    return error;
}

static bool is_alive(int process)
{
    struct pi_resources used = {0};
    return pi_add_resources(process, &used) && used.of[PI_USE_PROCESSES] > 0;
}

/* Any signal but the one for captures ends the recording, and the process runs on. */
static void follow_process(struct pi_session *session, const sigset_t *signals)
{
    struct pi_recorder *recorder = &session->recorder;
    pi_pids processes = {0};
    struct pi_births births;
    pi_births_init(&births);
    while (!session->is_recorder_done && is_alive(session->process)) {
        processes.count = 0;
        if (wants_listing(recorder, &births) && PI_PUSH(&processes, session->process) &&
            pi_add_descendants(&processes))
            hand_over(recorder, &processes, &births);
        int number = sigtimedwait(signals, NULL, &(struct timespec){0, LISTING_INTERVAL});
        if (number > 0 && number != session->signal)
            break;
        if (number > 0)
            recorder->is_requested = true;
    }
    pi_births_deinit(&births);
    free(processes.items);
}

struct pi_error *pi_record_process(struct pi_session *session)
{
    struct pi_recorder *recorder = &session->recorder;
    if (!is_alive(session->process))
        return pi_error_create(PI_ERROR_IO, NULL, "there is no process %d", session->process);
    char program[PATH_MAX];
    if (readlink(pi_format_path("/proc/%d/exe", session->process).text, program, sizeof program) <
        0)
        return pi_error_create(PI_ERROR_IO, "run this as the process's user, or as root",
                               "cannot look into process %d: %s", session->process,
                               strerror(errno));
    struct pi_error *error =
        pi_create_recording(pi_option_value(session->arguments, "output"), &recorder->recording);
    if (error)
        return error;
    if (pi_perf_refusal())
        session->sampling_limit = "it can only be put into a job that `record` starts";
    sigset_t signals;
    sigemptyset(&signals);
    const int awaited[] = {SIGINT, SIGTERM, SIGHUP, session->signal ? session->signal : SIGINT};
    for (size_t i = 0; i < PI_COUNT(awaited); i++)
        sigaddset(&signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGXFSZ, SIG_IGN);
    recorder->start = pi_steady_time();
    if (!PI_PUSH(&recorder->processes, session->process) || !pi_start_recorder(session))
        return pi_error_no_memory();
    announce(session);
    follow_process(session, &signals);
    pi_join_recorder(session);
    pi_remove_empty_recording(&recorder->recording);
    return session->has_verdict
               ? NULL
               : pi_error_create(PI_ERROR_IO, NULL, "there is no verdict on process %d",
                                 session->process);
}
