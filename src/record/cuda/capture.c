/* The driver loads this collector, as CUDA_INJECTION64_PATH tells it. It holds CUPTI only while a
 * capture lasts, so that the job's own profiler can have it before and after. */
#include <stdlib.h>

#include "record/cuda/cuda.h"

/* A buffer with an unfinished kernel in it comes back only when it is full, and a killed job takes
 * it along. So buffers are sized to fill in about this time. */
#define FILLING_TIME (100 * PI_MS)
#define SMALLEST_BUFFER (8 * PI_KIB)
#define LARGEST_BUFFER PI_MIB
#define MOST_LENT (128 * PI_MIB)
#define LONGEST_DRAIN (500 * PI_MS)

static const int kinds[] = {
    PI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, PI_CUPTI_ACTIVITY_KIND_MEMCPY,
    PI_CUPTI_ACTIVITY_KIND_MEMCPY2,           PI_CUPTI_ACTIVITY_KIND_MEMSET,
    PI_CUPTI_ACTIVITY_KIND_RUNTIME,           PI_CUPTI_ACTIVITY_KIND_DRIVER,
    PI_CUPTI_ACTIVITY_KIND_OVERHEAD,
};

static void *subscriber; /* NULL unless we hold CUPTI. */
static int old_thread_ids;
static bool knows_devices;
static _Atomic int64_t clock_offset;
static atomic_size_t lent_bytes;

/* CUPTI keeps a buffer for each thread, and asks on that thread. */
static size_t next_size(void)
{
    static _Thread_local size_t size = SMALLEST_BUFFER;
    static _Thread_local int64_t last_request;
    int64_t now = pi_sink_now();
    int64_t lasted = now - last_request;
    last_request = now;
    if (lasted < FILLING_TIME / 2)
        size = pi_min_size(2 * size, LARGEST_BUFFER);
    for (; lasted > 2 * FILLING_TIME && size > SMALLEST_BUFFER; lasted /= 2)
        size /= 2;
    return size;
}

/* Without a buffer CUPTI drops records, and counts them. */
static void lend(uint8_t **buffer, size_t *size, size_t *most_records)
{
    size_t wanted = next_size();
    *buffer = lent_bytes < MOST_LENT ? malloc(wanted) : NULL;
    *size = *buffer ? wanted : 0;
    *most_records = 0;
    lent_bytes += *size;
}

static void count_dropped(void)
{
    size_t dropped = 0;
    if (pi_cuda.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == PI_CUPTI_SUCCESS && dropped)
        pi_sink_count_lost(dropped);
}

static void take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled)
{
    (void)context;
    (void)stream;
    void *record = NULL;
    while (filled > 0 &&
           pi_cuda.cuptiActivityGetNextRecord(buffer, filled, &record) == PI_CUPTI_SUCCESS)
        pi_add_cupti_record(record, clock_offset);
    free(buffer);
    lent_bytes -= size;
}

static bool succeeds(int status)
{
    const char *text = NULL;
    if (status == PI_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        pi_sink_note(
            "CUDA is not recorded: CUPTI serves one client, and another profiler holds it, "
            "such as the job's own or Nsight. Turn that off, or analyse its profile");
    } else if (status != PI_CUPTI_SUCCESS) {
        pi_cuda.cuptiGetResultString(status, &text);
        pi_sink_note("CUDA is not recorded: CUPTI fails with %s (%d). If it does not suit this "
                     "driver and GPU, name another in " PI_CHOSEN_CUPTI,
                     text ? text : "an error", status);
    }
    return status == PI_CUPTI_SUCCESS;
}

static void ignore(void *data, int domain, uint32_t id, const void *details)
{
    (void)data;
    (void)domain;
    (void)id;
    (void)details;
}

/* A subscription is how CUPTI's clients keep each other out. */
static bool claim(void)
{
    void *handle = NULL;
    subscriber = succeeds(pi_cuda.cuptiSubscribe(&handle, ignore, NULL)) ? handle : NULL;
    return subscriber != NULL;
}

static void release(void)
{
    pi_cuda.cuptiUnsubscribe(subscriber);
    subscriber = NULL;
}

/* From the tightest of a few tries. A clock of our own could not be taken back from CUPTI. */
static int64_t measure_offset(void)
{
    int64_t offset = 0;
    int64_t tightest = INT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t theirs = 0;
        int64_t before = pi_sink_now();
        pi_cuda.cuptiGetTimestamp(&theirs);
        int64_t width = pi_sink_now() - before;
        offset = width < tightest ? before + width / 2 - (int64_t)theirs : offset;
        tightest = pi_min(tightest, width);
    }
    return offset;
}

static void flush(void)
{
    if (!subscriber)
        return;
    knows_devices = knows_devices || pi_describe_cuda_devices();
    pi_cuda.cuptiActivityFlushAll(0);
    count_dropped();
}

static void stop(void)
{
    if (!subscriber)
        return;
    pi_trace_trivial_calls(true);
    for (size_t i = PI_COUNT(kinds); i > 0; i--)
        pi_cuda.cuptiActivityDisable(kinds[i - 1]);
    /* Launched kernels get some time to finish. */
    int64_t limit = pi_sink_now() + LONGEST_DRAIN;
    for (flush(); lent_bytes > 0 && pi_sink_now() < limit; flush())
        nanosleep(&(struct timespec){.tv_nsec = 10 * PI_MS}, NULL);
    pi_cuda.cuptiActivityFlushAll(PI_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pi_cuda.cuptiSetThreadIdType(old_thread_ids);
    release();
}

static void start(void)
{
    if (pi_sink_is_left_to_pytorch() || !claim())
        return;
    clock_offset = measure_offset();
    pi_cuda.cuptiGetThreadIdType(&old_thread_ids);
    bool is_ready =
        succeeds(pi_cuda.cuptiSetThreadIdType(PI_CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)) &&
        succeeds(pi_cuda.cuptiActivityRegisterCallbacks(lend, take_back));
    size_t enabled = 0;
    while (is_ready && enabled < PI_COUNT(kinds) &&
           succeeds(pi_cuda.cuptiActivityEnable(kinds[enabled])))
        enabled++;
    if (enabled == PI_COUNT(kinds)) {
        pi_trace_trivial_calls(false);
        return;
    }
    while (enabled > 0)
        pi_cuda.cuptiActivityDisable(kinds[--enabled]);
    pi_cuda.cuptiSetThreadIdType(old_thread_ids);
    release();
}

static void forget(void)
{
    subscriber = NULL;
}

static const struct pi_collector collector = {"cuda", start, flush, stop, forget};

/* Whatever happens here, CUDA goes on. */
__attribute__((visibility("default"))) int InitializeInjection(void)
{
    static atomic_bool has_run;
    if (atomic_exchange(&has_run, true) || pi_sink_is_left_to_pytorch() || !pi_open_cupti() ||
        !claim())
        return 1;
    release();
    pi_learn_cuda_calls();
    pi_sink_attach(&collector);
    return 1;
}
