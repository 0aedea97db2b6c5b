/*
 * A stand-in for the events of CUDA's driver or, with FOR_HIP, of HIP. A stream's clock moves only
 * by stand_in_work(). It aborts where the real one would crash, or spoil a graph being captured.
 */
#include <stdbool.h>
#include <stdlib.h>

#ifdef FOR_HIP
#define NAME(cuda, hip) hip
#else
#define NAME(cuda, hip) cuda
#endif

#define NOT_READY 600
#define DEINITIALIZED 4
#define RELAXED 2

struct event {
    unsigned long long context_id;
    float ms;
    int queries_left;
};

static unsigned long long context_id = 1;
static float clocks_ms[2]; /* Of the default stream, and of any other. */
static bool is_capturing, has_ended;
static int capture_mode, last_error;

void stand_in_work(void *stream, float ms)
{
    clocks_ms[stream != NULL] += ms;
}

void stand_in_reset(void)
{
    context_id++;
}

void stand_in_capture(bool begins)
{
    is_capturing = begins;
}

static void end(void)
{
    has_ended = true;
    if (capture_mode != 0 || last_error != 0)
        abort();
}

static int check(const struct event *event)
{
    if (event->context_id != context_id || (is_capturing && capture_mode != RELAXED))
        abort();
    return has_ended ? DEINITIALIZED : 0;
}

int NAME(cuEventCreate, hipEventCreateWithFlags)(struct event **event, unsigned flags)
{
    if (flags != 0 || !(*event = calloc(1, sizeof **event)))
        abort();
    (*event)->context_id = context_id;
    return 0;
}

int NAME(cuEventRecord, hipEventRecord)(struct event *event, void *stream)
{
    if (is_capturing)
        abort();
    event->ms = clocks_ms[stream != NULL];
    event->queries_left = 3;
    return check(event);
}

int NAME(cuEventQuery, hipEventQuery)(struct event *event)
{
    if (check(event) || event->queries_left-- <= 0)
        return check(event);
    last_error = NAME(0, NOT_READY);
    return NOT_READY;
}

int NAME(cuEventSynchronize, hipEventSynchronize)(struct event *event)
{
    event->queries_left = 0;
    return check(event);
}

int NAME(cuEventElapsedTime, hipEventElapsedTime)(float *ms, struct event *first,
                                                  struct event *last)
{
    *ms = last->ms - first->ms;
    return last->queries_left > 0 ? NOT_READY : check(first);
}

int NAME(cuEventDestroy_v2, hipEventDestroy)(struct event *event)
{
    check(event);
    free(event);
    return 0;
}

int NAME(cuStreamIsCapturing, hipStreamIsCapturing)(void *stream, int *status)
{
    (void)stream;
    *status = is_capturing;
    return 0;
}

int NAME(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode)(int *mode)
{
    int former = capture_mode;
    capture_mode = *mode;
    *mode = former;
    return 0;
}

/* The real ones are torn down by an exit handler that their first use sets up. */
static void start(void)
{
    static bool has_started;
    if (!has_started)
        atexit(end);
    has_started = true;
}

#ifdef FOR_HIP
int hipGetDeviceCount(int *count)
{
    start();
    *count = 1;
    return 0;
}

int hipPeekAtLastError(void)
{
    return last_error;
}

int hipGetLastError(void)
{
    int error = last_error;
    last_error = 0;
    return error;
}
#else
int cuCtxGetCurrent(void **context)
{
    start();
    *context = getenv("STAND_IN_HAS_NO_CONTEXT") ? NULL : &context_id;
    return 0;
}

int cuCtxGetId(void *context, unsigned long long *id)
{
    *id = *(unsigned long long *)context;
    return 0;
}
#endif
