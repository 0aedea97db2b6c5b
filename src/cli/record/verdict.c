/* All that `record` says. It goes to standard error, in one piece, among the job's own output. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for pipe2()
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "cli/record/session.h"
#include "report/render.h"
#include "report/screen.h"

/* Of the samples of running threads, those without a stack. */
#define FEWEST_TO_EXPLAIN 10
#define LEAST_SHARE_TO_EXPLAIN 0.2
#define LEAST_MISSED_NS (250 * PI_MS)

/* Text for standard error. */
struct speech {
    FILE *stream;
    char *text;
    size_t size;
};

static bool begin_speech(struct speech *speech)
{
    speech->text = NULL;
    return (speech->stream = open_memstream(&speech->text, &speech->size)) != NULL;
}

static void end_speech(struct speech *speech)
{
    ssize_t count = fclose(speech->stream) == 0 ? 0 : -1;
    for (size_t done = 0; count >= 0 && done < speech->size; done += (size_t)count)
        count = write(STDERR_FILENO, speech->text + done, speech->size - done);
    free(speech->text);
}

static void write_plain(FILE *stream, const char *before, const char *text, const char *after)
{
    fputs(before, stream);
    pi_write_text(stream, text, text + strlen(text));
    fputs(after, stream);
}

void pi_note(struct pi_session *session, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uint64_t hash = pi_hash_bytes(text, strlen(text));
    pthread_mutex_lock(&session->notes_lock);
    bool is_new = session->note_count < PI_MOST_NOTES;
    for (size_t i = 0; i < session->note_count; i++)
        is_new &= session->notes[i] != hash;
    if (is_new)
        session->notes[session->note_count++] = hash;
    pthread_mutex_unlock(&session->notes_lock);
    struct speech speech;
    if (is_new && begin_speech(&speech)) {
        write_plain(speech.stream, "profileinsight: ", text, "\n");
        end_speech(&speech);
    }
}

static void explain_missing_stacks(struct pi_session *session, const struct pi_sampler_tally *tally)
{
    double share = pi_share(tally->stackless_samples, tally->running_samples);
    if (tally->stackless_samples < FEWEST_TO_EXPLAIN || share < LEAST_SHARE_TO_EXPLAIN)
        return;
    if (session->recorder.sampling.timer)
        pi_note(session,
                "%s of the CPU time gave no stack. perf_event is not allowed here, and the timer "
                "cannot reach a static program or a thread that blocks or takes SIGURG",
                pi_format_percent(share).text);
    else if (tally->is_kernel_hidden)
        pi_note(session,
                "%s of the CPU time gave no stack, which is usually time in the kernel. To sample "
                "that, set kernel.perf_event_paranoid to 1",
                pi_format_percent(share).text);
}

static void note_unsampled_time(struct pi_session *session, const struct pi_sampler_tally *tally)
{
    int64_t period = session->recorder.sampling.period;
    int64_t used = tally->used.of[PI_USE_USER_NS];
    int64_t missed = used - tally->running_samples * period;
    if (missed >= pi_max(LEAST_MISSED_NS, FEWEST_TO_EXPLAIN * period) && 2 * missed > used &&
        !session->sampling_limit && !tally->has_hidden_threads)
        pi_note(session,
                "%s of the job's CPU time is in no sample, and so not in the verdict. Threads "
                "and processes that live less than 50 ms are missed",
                pi_format_percent(pi_share(missed, used)).text);
}

static void note_limits(struct pi_session *session, const struct pi_sampler_tally *tally)
{
    struct statvfs disk;
    bool is_full = statvfs(session->recorder.recording.path.text, &disk) == 0 &&
                   disk.f_blocks > 0 && disk.f_bfree == 0;
    if (tally->write_failure || is_full)
        pi_note(session, "the recording stopped early: %s",
                strerror(tally->write_failure ? tally->write_failure : ENOSPC));
    if (!session->recorder.sampling.wants_stacks)
        return;
    if (session->stack_limit)
        pi_note(session, "samples have no callers and no source lines, since %s",
                session->stack_limit);
    if (session->sampling_limit)
        pi_note(session,
                "running threads gave no stacks. perf_event is not allowed here, and as for the "
                "timer, %s",
                session->sampling_limit);
    else if (tally->perf_failure)
        pi_note(session, "some running threads gave no stacks: %s. `ulimit -l` may be too low",
                strerror(tally->perf_failure));
    else
        explain_missing_stacks(session, tally);
    note_unsampled_time(session, tally);
    if (tally->has_hidden_threads)
        pi_note(session, "some blocked threads gave no stacks, since the system hides them: see "
                         "kernel.yama.ptrace_scope");
    if (tally->has_too_many_threads)
        pi_note(session, "the job has more threads or processes than are sampled");
}

static void write_host_use(FILE *stream, const struct pi_session *session,
                           const struct pi_sampler_tally *tally)
{
    const int64_t *used = tally->used.of;
    if (tally->ns == 0)
        return;
    double per_second = pi_share(PI_SECOND, tally->ns);
    fprintf(stream, "%s used %.1f cores and %s",
            session->recorder.recording.launcher_count > 1 ? "The first rank" : "The job",
            pi_share(used[PI_USE_USER_NS], tally->ns),
            pi_format_bytes(used[PI_USE_RESIDENT_BYTES]).text);
    if (!tally->used.lacks_transfers)
        fprintf(stream, "; it read %s/s and wrote %s/s",
                pi_format_bytes((int64_t)((double)used[PI_USE_READ_BYTES] * per_second)).text,
                pi_format_bytes((int64_t)((double)used[PI_USE_WRITTEN_BYTES] * per_second)).text);
    fputs(".\n", stream);
}

/* PyTorch's hook counts calls of the model, which the analysis may not take as steps. */
static bool ignored_steps(const struct pi_session *session, const struct pi_report *report)
{
    for (size_t i = 0; i < report->summaries.count; i++)
        if (report->summaries.items[i].coverage.operators > 0)
            return false;
    return session->recorder.orders.steps > 0 &&
           (!report->steps.source || report->steps.is_inferred);
}

static bool write_verdict(FILE *stream, const struct pi_session *session,
                          const struct pi_capture_result *result)
{
    struct pi_path folder =
        pi_capture_folder(session->recorder.recording.name.text, result->number);
    struct pi_report *report;
    struct pi_error *error = pi_analyze((const char *[]){folder.text}, 1, NULL, &report);
    if (error) {
        bool is_empty = strstr(pi_error_message(error), "holds no profile");
        write_plain(stream, "profileinsight: there is no verdict: ",
                    !is_empty                            ? pi_error_message(error)
                    : session->recorder.orders.delay > 0 ? "the job ended before the capture began"
                                                         : "nothing was recorded",
                    "\n");
        pi_error_destroy(error);
        return false;
    }
    fputs("\nprofileinsight: the verdict\n", stream);
    pi_render_text(report, pi_choose_style(session->arguments, stderr), stream);
    fputc('\n', stream);
    write_host_use(stream, session, &result->tally);
    if (ignored_steps(session, report))
        fputs("--steps had no effect: mark each step with pi_step_mark() or an NVTX range "
              "\"step\".\n",
              stream);
    write_plain(stream, "For the timeline and the flame graph: profileinsight ", folder.text,
                " --open\n");
    if (result->is_provisional && !session->recorder.has_job_ended)
        fputs("If the job goes on to use a GPU, it is captured again.\n", stream);
    return true;
}

/* It yields to the job for cores and for memory. */
static void step_back(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT};
    for (size_t i = 0; i < PI_COUNT(fatal); i++)
        signal(fatal[i], SIG_DFL);
}

/* In a process of its own, which gives its memory back. */
void pi_give_verdict(void *context, const struct pi_capture_result *result)
{
    struct pi_session *session = context;
    session->has_captured = true;
    session->has_outlasted_job = session->recorder.has_job_ended;
    note_limits(session, &result->tally);
    int ends[2] = {-1, -1};
    pid_t analyst = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    char has_verdict = false;
    if (analyst == 0) {
        struct speech speech;
        step_back();
        if (begin_speech(&speech)) {
            has_verdict = (char)write_verdict(speech.stream, session, result);
            end_speech(&speech);
        }
        _exit(write(ends[1], &has_verdict, 1) != 1);
    }
    close(ends[1]);
    if (analyst < 0 || read(ends[0], &has_verdict, 1) != 1)
        pi_note(session, "the analysis did not finish. Run: profileinsight %s",
                session->recorder.recording.name.text);
    close(ends[0]);
    session->has_verdict |= has_verdict != 0;
}
