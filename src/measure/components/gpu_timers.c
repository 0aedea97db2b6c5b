/* GPU time between two events in a stream. The value comes later, so a region never waits. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/clock.h"
#include "measure/components/components.h"
#include "measure/components/gpu_runtimes.h"

#define EXIT_PATIENCE_NS (2 * PI_SECOND)

/* One call. */
struct timing {
    const struct pi_runtime *runtime;
    void *stream;
    void *events[2];
    void *context;
    unsigned long long context_id;
    bool is_pending; /* Both events are queued, and it is in the list. */
    double seconds;
    LIST_ENTRY(timing) link;
};

static _Thread_local void *chosen_stream;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* For the list. */
static LIST_HEAD(, timing) pending;
/* The process that may use events: none after a fork, or once the exit has begun. */
static atomic_int owner;

void pi_measure_set_stream(void *stream)
{
    chosen_stream = stream;
}

/* Events die with their context, as at cudaDeviceReset(), and must then not be touched. */
static bool is_alive(const struct timing *timing)
{
    unsigned long long id = 0;
    return owner == getpid() &&
           (!timing->runtime->context_id ||
            (timing->runtime->context_id(timing->context, &id) == 0 && id == timing->context_id));
}

/* What must be as it was once we are done with the runtime. */
struct visit {
    const struct pi_runtime *runtime;
    int capture_mode;
    bool had_error;
};

/* Otherwise asking for an event would spoil a graph that any thread is capturing. */
static struct visit enter(const struct pi_runtime *runtime)
{
    struct visit visit = {runtime, PI_RUNTIME_RELAXED_CAPTURE,
                          runtime->peek_at_error && runtime->peek_at_error() != 0};
    runtime->exchange_capture_mode(&visit.capture_mode);
    return visit;
}

static void leave(struct visit *visit)
{
    visit->runtime->exchange_capture_mode(&visit->capture_mode);
    if (visit->runtime->clear_error && !visit->had_error)
        visit->runtime->clear_error();
}

/* Take the value of a pending one, and release the events. False if it is to be tried again. */
static bool settle(struct timing *timing, enum pi_collect_mode mode)
{
    if (!is_alive(timing))
        return true;
    const struct pi_runtime *runtime = timing->runtime;
    struct visit visit = enter(runtime);
    int status = mode == PI_COLLECT_DISCARD ? -1
                 : mode == PI_COLLECT_WAIT  ? runtime->synchronize(timing->events[1])
                                            : runtime->query(timing->events[1]);
    float ms;
    if (status == 0 && runtime->elapsed(&ms, timing->events[0], timing->events[1]) == 0)
        timing->seconds = (double)ms / 1e3;
    for (size_t i = 0; status != PI_RUNTIME_NOT_READY && i < PI_COUNT(timing->events); i++)
        if (timing->events[i])
            runtime->destroy(timing->events[i]);
    leave(&visit);
    return status != PI_RUNTIME_NOT_READY;
}

/* The runtime's own exit handlers run before the toolkit's, and after this one. */
static void settle_all(void)
{
    if (owner != getpid())
        return;
    bool has_entered = pi_measure_enter();
    int64_t deadline = pi_steady_time() + EXIT_PATIENCE_NS;
    pthread_mutex_lock(&lock);
    for (struct timing *timing; (timing = LIST_FIRST(&pending));) {
        while (!settle(timing, PI_COLLECT_POLL) && pi_steady_time() < deadline)
            nanosleep(&(struct timespec){.tv_nsec = PI_MS}, NULL);
        LIST_REMOVE(timing, link);
        timing->is_pending = false;
    }
    owner = -1;
    pthread_mutex_unlock(&lock);
    if (has_entered)
        pi_measure_leave();
}

static void claim_events(void)
{
    owner = getpid();
    atexit(settle_all);
}

/* An event in a stream that is being captured would become part of the graph. */
static bool queue_event(struct timing *timing, size_t which)
{
    const struct pi_runtime *runtime = timing->runtime;
    struct visit visit = enter(runtime);
    int is_capturing = 0;
    bool is_queued = runtime->is_capturing(timing->stream, &is_capturing) == 0 && !is_capturing &&
                     runtime->create(&timing->events[which], 0) == 0 &&
                     runtime->record(timing->events[which], timing->stream) == 0;
    leave(&visit);
    return is_queued;
}

static void start(void *kind, struct pi_component_reading *reading)
{
    const struct pi_runtime *runtime = pi_get_runtime(*(enum pi_runtime_kind *)kind);
    void *context = NULL;
    if (runtime->fault || owner < 0 ||
        (runtime->current_context && (runtime->current_context(&context) != 0 || !context)))
        return;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, claim_events);
    struct timing *timing = owner == getpid() ? malloc(sizeof *timing) : NULL;
    if (!timing)
        return;
    *timing = (struct timing){runtime, chosen_stream, .context = context, .seconds = NAN};
    if (runtime->context_id)
        runtime->context_id(context, &timing->context_id);
    if (queue_event(timing, 0)) {
        reading->words[0].pointer = timing;
        return;
    }
    settle(timing, PI_COLLECT_DISCARD);
    free(timing);
}

static double stop(void *kind, struct pi_component_reading *reading)
{
    (void)kind;
    struct timing *timing = reading->words[0].pointer;
    if (!timing)
        return NAN;
    reading->words[1].integer = true;
    if (!is_alive(timing) || !queue_event(timing, 1)) {
        settle(timing, PI_COLLECT_DISCARD);
        return NAN;
    }
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&pending, timing, link);
    timing->is_pending = true;
    pthread_mutex_unlock(&lock);
    return NAN;
}

static bool collect(void *kind, struct pi_component_reading *reading, enum pi_collect_mode mode,
                    double *value)
{
    (void)kind;
    struct timing *timing = reading->words[0].pointer;
    *value = NAN;
    /* After a fork the list and its lock are the parent's. */
    if (!timing || (owner > 0 && owner != getpid()))
        return true;
    if (!reading->words[1].integer) /* It was never stopped. */
        settle(timing, PI_COLLECT_DISCARD);
    /* Out of the list it is this thread's alone, which may then wait without the lock. */
    pthread_mutex_lock(&lock);
    bool must_wait = timing->is_pending && mode == PI_COLLECT_WAIT;
    bool is_done = !timing->is_pending || must_wait || settle(timing, mode);
    if (is_done && timing->is_pending)
        LIST_REMOVE(timing, link);
    pthread_mutex_unlock(&lock);
    if (!is_done)
        return false;
    if (must_wait)
        settle(timing, mode);
    *value = timing->seconds;
    free(timing);
    return true;
}

static const char *why_unavailable(const struct pi_component *component)
{
    return pi_get_runtime(*(enum pi_runtime_kind *)component->data)->fault;
}

#define TIMER(kind)                                                                                \
    .start = start, .stop = stop, .collect = collect, .why_unavailable = why_unavailable,          \
    .data = (&(enum pi_runtime_kind){kind})

const struct pi_component pi_gpu_timer_components[] = {
    PI_COMPONENT("cuda_event", NULL, "s", AMOUNT, "Time in a CUDA stream, between two events",
                 TIMER(PI_RUNTIME_CUDA)),
    PI_COMPONENT("hip_event", NULL, "s", AMOUNT, "Time in a HIP stream, between two events",
                 TIMER(PI_RUNTIME_HIP)),
    {0},
};
