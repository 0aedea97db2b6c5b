#include "record/recorder.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash.h"
#include "record/opencl/launch_loader.h"

#define POLL_INTERVAL (25 * PI_MS)
#define SLOW_POLL_INTERVAL (100 * PI_MS)
/* After a capture, for the processes that may yet begin theirs. */
#define GRACE (2 * PI_SECOND)
/* For a job that seems about to use a GPU, and for a process that does not answer a request. */
#define PATIENCE (60 * PI_SECOND)
#define PATIENCE_FOR_LAUNCHERS (30 * PI_SECOND)

struct capture {
    struct pi_recorder *recorder;
    struct pi_statuses *statuses;
    int number;
    struct {
        int64_t start;
        int64_t end;
    } window; /* In which the job is sampled even if no process asks for it. */
    struct pi_sampler *sampler;
    bool is_sampling;
    struct pi_capture_progress progress;
    int64_t progressed_at;
    int64_t next_look_for_gpu;
};

static void sleep_for(int64_t ns)
{
    nanosleep(&(struct timespec){ns / PI_SECOND, ns % PI_SECOND}, NULL);
}

static void set_sampling(struct capture *capture, bool is_wanted)
{
    struct pi_recorder *recorder = capture->recorder;
    if (is_wanted == capture->is_sampling || !capture->sampler)
        return;
    recorder->wants_processes = capture->is_sampling = is_wanted;
    recorder->has_new_processes = true;
    if (!is_wanted)
        pi_sampler_pause(capture->sampler);
    recorder->callbacks.set_sampling(recorder->callbacks.context, is_wanted ? capture->number : -1);
}

static void poll_job(struct capture *capture, int64_t now)
{
    size_t lines = capture->progress.lines;
    capture->progress = pi_read_statuses(capture->statuses, capture->number, capture->sampler);
    capture->progressed_at = capture->progress.lines != lines ? now : capture->progressed_at;
    const struct pi_capture_progress *progress = &capture->progress;
    bool is_in_window = now >= capture->window.start && now < capture->window.end;
    set_sampling(capture, progress->active > progress->writing ||
                              (progress->completed + progress->writing == 0 && is_in_window));
}

/* Polls are frequent only where sampling must begin at once, or end before PyTorch writes its
 * trace. Launchers may share their folder over a network. */
static int64_t next_poll_after(const struct capture *capture, int64_t now)
{
    const struct pi_recorder *recorder = capture->recorder;
    bool is_shared = recorder->recording.launcher_count > 1 && now > recorder->start + GRACE;
    bool is_urgent = !capture->is_sampling || capture->progress.has_active_pytorch;
    int64_t next = now + (is_urgent && !is_shared ? POLL_INTERVAL : SLOW_POLL_INTERVAL);
    return now < capture->window.end ? pi_min(next, capture->window.end) : next;
}

static void sample_job(struct capture *capture)
{
    struct pi_recorder *recorder = capture->recorder;
    if (atomic_exchange(&recorder->has_new_processes, false)) {
        pthread_mutex_lock(&recorder->lock);
        pi_sampler_watch(capture->sampler, &recorder->processes);
        pthread_mutex_unlock(&recorder->lock);
    }
    pi_sampler_tick(capture->sampler);
}

/* Programs that end early, as a script may run many of, add up to one capture. */
static bool have_collectors_finished(const struct capture *capture, int64_t now)
{
    const struct pi_capture_progress *progress = &capture->progress;
    int64_t duration = capture->recorder->orders.duration;
    int64_t grace = progress->awaits_pytorch ? PATIENCE : progress->awaited > 0 ? GRACE : 0;
    if (progress->completed > 0)
        return progress->active == 0 && now - capture->progressed_at >= grace;
    return progress->active == 0 && !progress->awaits_pytorch &&
           progress->exited_ns >= (duration < 0 ? PI_DEFAULT_DURATION : duration);
}

static bool has_window_passed(struct capture *capture, int64_t now)
{
    const struct pi_capture_progress *progress = &capture->progress;
    bool is_overdue = now >= capture->window.end + PATIENCE;
    if (capture->window.start == capture->window.end || now < capture->window.end ||
        now < capture->next_look_for_gpu || progress->active + progress->completed > 0)
        return false;
    if (progress->awaited > 0)
        return is_overdue && capture->number > 0;
    capture->next_look_for_gpu = now + PI_SECOND;
    return is_overdue || capture->number > 0 || !capture->recorder->has_collectors ||
           !capture->sampler || !pi_sampler_expects_gpu(capture->sampler);
}

/* Ticks are uneven, so that they do not fall in step with the job. */
static int64_t tick_length(const struct capture *capture, int64_t now)
{
    const struct pi_sampler_options *options = &capture->recorder->sampling;
    if (!capture->is_sampling || !options->wants_stacks)
        return POLL_INTERVAL;
    return options->period * 3 / 4 +
           (int64_t)(pi_hash_pair((uint64_t)now, 0) % (uint64_t)(options->period / 2));
}

static struct pi_capture_result run_capture(struct capture *capture)
{
    struct pi_recorder *recorder = capture->recorder;
    struct pi_capture_result result = {.number = capture->number};
    capture->sampler = pi_sampler_create(
        recorder->sampling, pi_capture_folder(recorder->recording.path.text, capture->number).text);
    for (int64_t next_poll = 0, next_tick = 0; !recorder->has_job_ended;) {
        int64_t now = pi_steady_time();
        if (now >= next_poll) {
            poll_job(capture, now);
            next_poll = next_poll_after(capture, now);
            result.is_provisional = has_window_passed(capture, now);
            if (result.is_provisional || have_collectors_finished(capture, now))
                break;
        }
        if (now >= next_tick) {
            next_tick = now + tick_length(capture, now);
            if (capture->is_sampling)
                sample_job(capture);
        }
        /* With very many threads, sampling gets coarser rather than take a core. */
        int64_t spent = pi_steady_time() - now;
        sleep_for(pi_min(pi_max(next_tick - now - spent, spent), POLL_INTERVAL));
    }
    pi_read_statuses(capture->statuses, capture->number, capture->sampler);
    set_sampling(capture, false);
    if (capture->sampler && recorder->has_collectors && capture->statuses->beginnings == 0 &&
        pi_sampler_saw_library(capture->sampler, pi_is_loader_without_layers))
        recorder->callbacks.take_note(recorder->callbacks.context, PI_LOADER_WITHOUT_LAYERS);
    if (capture->sampler)
        result.tally = pi_sampler_finish(capture->sampler);
    result.is_provisional &= capture->number == 0 && recorder->has_collectors &&
                             recorder->recording.launcher_count == 1 && !recorder->stops_job &&
                             !recorder->reports_at_exit;
    return result;
}

static struct pi_path done_mark(int capture, int64_t launcher)
{
    return pi_format_path("done-%d-%" PRId64, capture, launcher);
}

/* A rank may have no launcher of its own, or one that does not see this folder. */
static bool is_present(const struct pi_recorder *recorder, int64_t launcher)
{
    struct pi_path mark = pi_format_path("launcher-%" PRId64, launcher);
    while (!pi_has_mark(&recorder->recording, mark.text) &&
           pi_steady_time() < recorder->start + GRACE)
        sleep_for(POLL_INTERVAL);
    return pi_has_mark(&recorder->recording, mark.text);
}

static void await_launcher(const struct pi_recorder *recorder, int capture, int64_t launcher,
                           int64_t limit)
{
    while (!pi_has_mark(&recorder->recording, done_mark(capture, launcher).text) &&
           pi_steady_time() < limit)
        sleep_for(POLL_INTERVAL);
}

/* Returns whether this launcher is the first, which waits for all. The others wait for it before
 * they stop their ranks, since no rank may end while another is still being captured. */
static bool meet_launchers(struct pi_recorder *recorder, int capture)
{
    const struct pi_recording *recording = &recorder->recording;
    if (recording->launcher_count == 1)
        return true;
    int64_t first = 0;
    while (first < recording->launcher && !is_present(recorder, first))
        first++;
    bool is_first = first == recording->launcher;
    int64_t limit = pi_steady_time() + PATIENCE_FOR_LAUNCHERS;
    for (int64_t other = first + 1; is_first && other < recording->launcher_count; other++)
        if (is_present(recorder, other))
            await_launcher(recorder, capture, other, limit);
    pi_leave_mark(recording, done_mark(capture, recording->launcher).text);
    if (!is_first && recorder->stops_job && !recorder->has_job_ended)
        await_launcher(recorder, capture, first, limit + PATIENCE);
    return is_first;
}

static void conclude(struct pi_recorder *recorder, struct pi_statuses *statuses,
                     const struct pi_capture_result *result)
{
    bool is_first = meet_launchers(recorder, result->number);
    if (is_first && result->number == 0 && !result->is_provisional)
        pi_leave_mark(&recorder->recording, PI_CLOSED_FILE);
    recorder->wants_job_stopped = recorder->stops_job;
    while ((recorder->stops_job || recorder->reports_at_exit) && !recorder->has_job_ended)
        sleep_for(POLL_INTERVAL);
    if (!is_first)
        return;
    pi_read_statuses(statuses, result->number, NULL);
    pi_read_foreign_notes(statuses);
    recorder->callbacks.give_verdict(recorder->callbacks.context, result);
}

/* Without a duration, only the collectors capture. Returns whether the verdict is provisional. */
static bool follow_capture(struct pi_recorder *recorder, struct pi_statuses *statuses, int number,
                           int64_t start, int64_t duration)
{
    struct capture capture = {recorder, statuses, number, .window = {start, start + duration}};
    size_t begun = duration == 0 ? statuses->beginnings : SIZE_MAX;
    struct pi_capture_result result = run_capture(&capture);
    recorder->is_requested = false;
    if (statuses->beginnings != begun)
        conclude(recorder, statuses, &result);
    return result.is_provisional;
}

/* These two are false if the job ends first. */

static bool await_request(struct pi_recorder *recorder, struct pi_statuses *statuses, int number)
{
    struct pi_path folder = pi_capture_folder(recorder->recording.path.text, number);
    for (unsigned round = 0; !recorder->has_job_ended; round++) {
        if (atomic_exchange(&recorder->is_requested, false) && mkdir(folder.text, 0777) != 0 &&
            !pi_path_exists(folder.text))
            recorder->callbacks.take_note(recorder->callbacks.context,
                                          "cannot make the folder of the capture");
        if (pi_path_exists(folder.text))
            return true;
        if (round % 20 == 0)
            pi_read_statuses(statuses, number, NULL);
        sleep_for(SLOW_POLL_INTERVAL / 2);
    }
    pi_read_statuses(statuses, number, NULL);
    return false;
}

static bool await_collector(struct pi_recorder *recorder, struct pi_statuses *statuses)
{
    while (!pi_has_new_status(statuses) && !recorder->has_job_ended)
        sleep_for(SLOW_POLL_INTERVAL);
    return pi_has_new_status(statuses);
}

void pi_run_recorder(struct pi_recorder *recorder)
{
    const struct pi_record_orders *orders = &recorder->orders;
    struct pi_statuses statuses = {&recorder->recording, recorder->callbacks.take_note,
                                   .context = recorder->callbacks.context};
    int64_t duration = orders->is_on_request || !recorder->has_collectors
                           ? PI_DEFAULT_DURATION
                           : PI_DEFAULT_HOST_DURATION;
    duration = orders->duration >= 0 ? orders->duration : duration;
    if (orders->is_on_request) {
        for (int number = 1; await_request(recorder, &statuses, number); number++)
            follow_capture(recorder, &statuses, number, pi_steady_time(), duration);
    } else if (follow_capture(recorder, &statuses, 0, recorder->start + pi_max(orders->delay, 0),
                              duration) &&
               await_collector(recorder, &statuses)) {
        follow_capture(recorder, &statuses, 0, 0, 0);
    }
    pi_statuses_deinit(&statuses);
}
