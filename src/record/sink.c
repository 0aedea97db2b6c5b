/* The sink's thread: it begins and ends the process's captures, and writes them. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for names of threads and timed joins
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "record/sink_parts.h"

#define MOST_COLLECTORS 8
#define TICK (50 * PI_MS)
#define TICKS_PER_FLUSH 4
#define LARGEST_FILE (INT64_C(2) << 30)
/* A process that never launches a kernel is captured this much longer than asked. */
#define LONGEST_WAIT_FOR_KERNEL (60 * PI_SECOND)
#define LONGEST_EXIT (10 * PI_SECOND)

static struct {
    /* Over all of this. Recursive, since a collector's `start` may make another one attach. */
    pthread_mutex_t lock;
    pthread_t thread;
    bool has_thread;
    bool has_handlers;
    atomic_bool is_exiting;
    const struct pi_collector *collectors[MOST_COLLECTORS];
    size_t collector_count;
    int64_t earliest; /* Since 1970. These three are -1 unless the user asked. */
    int64_t duration;
    int64_t steps;
    bool is_on_request;
    bool expects_kernels;
    struct pi_launched_rank place;
    int capture; /* The one under way, or the next. */
    bool is_done;
    int64_t began;
    struct pi_sink_writer writer;
} sink = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static bool is_due(void)
{
    if (sink.is_done || sink.is_exiting || pi_sink_is_capturing())
        return false;
    if (sink.is_on_request)
        return pi_path_exists(pi_capture_folder(pi_recording_folder(), sink.capture).text);
    if (pi_wall_time() < sink.earliest)
        return false;
    sink.is_done = pi_path_exists(pi_control_file(pi_recording_folder(), PI_CLOSED_FILE).text);
    return !sink.is_done;
}

static void begin_capture(void)
{
    if (!pi_open_buffer()) {
        pi_sink_note("there is no memory to record into");
        pi_tell_launcher("release");
        sink.is_done = true;
        return;
    }
    pi_sink_writer_init(&sink.writer, pi_capture_folder(pi_recording_folder(), sink.capture).text,
                        sink.place);
    pi_tell_launcher("begin %d", sink.capture);
    sink.began = pi_sink_now();
    pi_sink_captures = true;
    for (size_t i = 0, count = sink.collector_count; i < count; i++)
        if (sink.collectors[i]->start)
            sink.collectors[i]->start();
}

static void end_capture(void)
{
    pi_sink_captures = false;
    for (size_t i = 0; i < sink.collector_count; i++)
        if (sink.collectors[i]->stop)
            sink.collectors[i]->stop();
    pi_close_buffer();
    if (!pi_sink_writer_drain(&sink.writer, true))
        pi_sink_note("the recording stopped early: %s", strerror(sink.writer.file.failure));
    else if (sink.writer.file.size >= LARGEST_FILE)
        pi_sink_note("the recording stopped early, at its limit of 2 GiB for a process");
    int64_t first_kernel = sink.writer.first_kernel;
    if (sink.is_exiting)
        pi_tell_launcher("exit %d %" PRId64, sink.capture++,
                         first_kernel ? pi_sink_now() - first_kernel : 0);
    else
        pi_tell_launcher("end %d", sink.capture++);
    pi_sink_writer_deinit(&sink.writer);
    sink.is_done = !sink.is_on_request;
}

/* The duration counts from the first kernel, since start-up can take much longer. */
static bool is_complete(void)
{
    const struct pi_sink_writer *writer = &sink.writer;
    if (writer->file.size >= LARGEST_FILE || (sink.steps > 0 && writer->step_count >= sink.steps))
        return true;
    if (sink.steps > 0 && sink.duration < 0 && writer->step_count > 0)
        return false;
    if (!sink.expects_kernels)
        return pi_sink_now() - sink.began >=
               (sink.duration < 0 ? PI_DEFAULT_HOST_DURATION : sink.duration);
    int64_t from = writer->first_kernel ? pi_max(writer->first_kernel, sink.began)
                                        : sink.began + LONGEST_WAIT_FOR_KERNEL;
    return pi_sink_now() - from >= (sink.duration < 0 ? PI_DEFAULT_DURATION : sink.duration);
}

static void continue_capture(bool flushes)
{
    for (size_t i = 0; flushes && i < sink.collector_count; i++)
        if (sink.collectors[i]->flush)
            sink.collectors[i]->flush();
    if (sink.is_exiting || !pi_sink_writer_drain(&sink.writer, false) || is_complete())
        end_capture();
}

bool pi_is_sink_thread(void)
{
    return sink.has_thread && pthread_equal(pthread_self(), sink.thread);
}

static void *run(void *unused)
{
    bool goes_on = true;
    for (unsigned tick = 1; goes_on; tick++) {
        nanosleep(&(struct timespec){.tv_nsec = TICK}, NULL);
        pthread_mutex_lock(&sink.lock);
        if (pi_sink_is_capturing())
            continue_capture(tick % TICKS_PER_FLUSH == 0);
        else if (is_due())
            begin_capture();
        goes_on = pi_sink_is_capturing() || !(sink.is_done || sink.is_exiting);
        pthread_mutex_unlock(&sink.lock);
    }
    return unused;
}

/* exit() may come from a signal handler that interrupted the sink, so the wait has a limit. */
static void finish_at_exit(void)
{
    if (!sink.has_thread || atomic_exchange(&sink.is_exiting, true))
        return;
    int64_t limit = pi_wall_time() + LONGEST_EXIT;
    pthread_timedjoin_np(sink.thread, NULL, &(struct timespec){limit / PI_SECOND, 0});
}

static void forget_in_child(void)
{
    pi_sink_captures = false;
    pi_forget_buffer();
    sink.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    sink.has_thread = false;
    for (; sink.collector_count > 0; sink.collector_count--)
        if (sink.collectors[sink.collector_count - 1]->forget)
            sink.collectors[sink.collector_count - 1]->forget();
}

static void read_orders(void)
{
    sink.earliest = pi_variable_number(PI_RECORD_START);
    sink.duration = pi_variable_number(PI_RECORD_DURATION);
    sink.steps = pi_variable_number(PI_RECORD_STEPS);
    sink.is_on_request = pi_variable_number(PI_RECORD_ON_REQUEST) == 1;
    sink.place = pi_launched_rank();
    sink.is_done = sink.expects_kernels = false;
    /* Requests from before this process used a GPU are not for it. */
    sink.capture = sink.is_on_request;
    while (sink.is_on_request &&
           pi_path_exists(pi_capture_folder(pi_recording_folder(), sink.capture).text))
        sink.capture++;
}

/* It takes none of the job's signals. A write past the limit on a file's size then only fails. */
static bool start_thread(void)
{
    read_orders();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&sink.thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        pi_sink_note("cannot start a thread to record with: %s", strerror(failure));
        return false;
    }
    pthread_setname_np(sink.thread, PI_SINK_THREAD_NAME);
    if (!sink.has_handlers) {
        atexit(finish_at_exit);
        pthread_atfork(NULL, NULL, forget_in_child);
    }
    return sink.has_thread = sink.has_handlers = true;
}

static bool attach(const struct pi_collector *collector)
{
    for (size_t i = 0; i < sink.collector_count; i++)
        if (sink.collectors[i] == collector)
            return true;
    if (sink.collector_count == MOST_COLLECTORS || (!sink.has_thread && !start_thread()))
        return false;
    sink.collectors[sink.collector_count++] = collector;
    sink.expects_kernels |= collector != &pi_regions_collector;
    pi_tell_launcher("claim %s", collector->name);
    if (is_due())
        begin_capture();
    else if (pi_sink_is_capturing() && collector->start)
        collector->start();
    return true;
}

bool pi_sink_attach(const struct pi_collector *collector)
{
    if (!*pi_recording_folder() || sink.is_exiting || pi_sink_is_left_to_pytorch())
        return false;
    int saved_errno = errno;
    pthread_mutex_lock(&sink.lock);
    bool is_attached = attach(collector);
    pthread_mutex_unlock(&sink.lock);
    errno = saved_errno;
    return is_attached;
}
