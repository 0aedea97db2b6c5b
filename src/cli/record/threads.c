/* The threads that record. The job dies with this process, so a fault in one only ends that one. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/monitor/log.h"
#include "cli/record/session.h"
#include "record/sampling/libdw.h"

#define GPU_INTERVAL (200 * PI_MS)
/* Each waking costs the job, and a longer nap delays the verdict. */
#define LONGEST_NAP (50 * PI_MS)
#define GPU_PATIENCE (5 * PI_SECOND)

/* Set once the thread's work is over. NULL on the main thread. */
static _Thread_local atomic_bool *own_ending;

static void nap(int64_t ns)
{
    nanosleep(&(struct timespec){0, pi_max(pi_min(ns, LONGEST_NAP), 0)}, NULL);
}

/* They read files and libraries that can change under them, and call vendors' code. */
static void park(int number)
{
    static const char words[] = "profileinsight: a part of the recorder has failed. The job runs "
                                "on, and what is written can be analysed.\n";
    if (!own_ending) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    (void)!write(STDERR_FILENO, words, sizeof words - 1);
    *own_ending = true;
    for (;;)
        pause();
}

static void contain_faults(atomic_bool *ending)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGABRT};
    own_ending = ending;
    for (size_t i = 0; i < PI_COUNT(faults); i++)
        signal(faults[i], park);
}

static struct pi_error *open_gpus(struct pi_gpu_selection *selection)
{
    struct pi_error *error = pi_gpus_open(NULL, &selection->gpus);
    struct pi_gpu *gpu;
    for (size_t i = 0; !error && (gpu = pi_gpus_get(selection->gpus, i)); i++)
        error = pi_error_unless_allocated(PI_PUSH(&selection->devices, gpu));
    return error;
}

static struct pi_error *log_capture(struct pi_session *session, struct pi_gpu_log *log, int capture)
{
    struct pi_path folder = pi_capture_folder(session->recorder.recording.path.text, capture);
    struct pi_path path = pi_format_path("%s/%s.gpu.csv", folder.text, pi_own_host().text);
    log->file.path = path.text;
    log->file.size = 0;
    struct pi_error *error = pi_log_file_open(&log->file);
    for (int64_t due = 0; !error && session->gpu_capture == capture; nap(due - pi_steady_time())) {
        if (pi_steady_time() >= due) {
            due = pi_steady_time() + GPU_INTERVAL;
            error = pi_gpu_log_round(log);
        }
    }
    pi_log_file_close(&log->file);
    log->file.path = log->file.target = NULL;
    return error;
}

static void *log_gpus(void *context)
{
    struct pi_session *session = context;
    contain_faults(&session->is_gpu_log_over);
    struct pi_gpu_log log;
    struct pi_error *error = pi_gpu_log_init(&log, pi_own_host().text);
    error = error ? error : open_gpus(&log.selection);
    int capture = session->gpu_capture;
    if (!error && log.selection.devices.count > 0 && capture >= 0)
        error = log_capture(session, &log, capture);
    if (error)
        pi_note(session, "the GPUs' telemetry is off: %s", pi_error_message(error));
    pi_error_destroy(error);
    pi_gpu_log_deinit(&log);
    session->is_gpu_log_over = true;
    return NULL;
}

static void set_sampling(void *context, int capture)
{
    struct pi_session *session = context;
    session->gpu_capture = capture;
    for (int64_t limit = pi_steady_time() + GPU_PATIENCE;
         session->has_gpu_thread && !session->is_gpu_log_over && pi_steady_time() < limit;)
        nap(PI_MS);
    /* One that hangs in a driver gets no successor. */
    session->has_gpu_thread &= !session->is_gpu_log_over;
    if (capture < 0 || session->has_gpu_thread || !session->logs_gpus)
        return;
    pthread_t thread;
    session->is_gpu_log_over = false;
    session->has_gpu_thread = pthread_create(&thread, NULL, log_gpus, session) == 0;
    if (session->has_gpu_thread)
        pthread_detach(thread);
}

static void take_note(void *session, const char *text)
{
    pi_note(session, "%s", text);
}

static void *run_recorder(void *context)
{
    struct pi_session *session = context;
    contain_faults(&session->is_recorder_done);
    session->stack_limit = pi_load_libdw();
    pi_run_recorder(&session->recorder);
    session->is_recorder_done = true;
    return NULL;
}

bool pi_start_recorder(struct pi_session *session)
{
    struct pi_recorder *recorder = &session->recorder;
    recorder->callbacks =
        (struct pi_recorder_callbacks){session, take_note, set_sampling, pi_give_verdict};
    /* Of the launchers on one host, the first to come logs its GPUs. */
    session->logs_gpus =
        recorder->sampling.wants_telemetry &&
        pi_leave_mark(&recorder->recording, pi_format_path("gpus-%s", pi_own_host().text).text);
    /* libdw would fetch debug information over the network, while the job waits to be sampled. */
    unsetenv("DEBUGINFOD_URLS");
    /* Each thread of the job takes two. The job has its own limit already. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run_recorder, session);
    if (failure)
        pi_note(session, "the job runs unrecorded: %s", strerror(failure));
    else
        pthread_detach(thread);
    return !failure;
}

void pi_join_recorder(struct pi_session *session)
{
    session->recorder.has_job_ended = true;
    while (!session->is_recorder_done)
        nap(PI_MS);
    if (session->signal && !session->has_captured && session->recorder.recording.launcher == 0)
        pi_note(session, "nothing was captured, since no signal came");
}
