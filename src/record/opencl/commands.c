#include "record/opencl/commands.h"

#include <pthread.h>
#include <string.h>

#include "base/keys.h"
#include "base/vector.h"

#define MOST_DEVICES 16
#define MOST_PENDING ((size_t)256 * 1024)
#define LONGEST_DRAIN (500 * PI_MS)
/* Commands are placed on the host's clock this many at a time. The job's threads collect as often,
 * since events that outlive their commands by long slow the driver's allocator. */
#define BATCH 32
/* Commands of out-of-order queues overlap, so they are spread over streams from this one on. */
#define FIRST_LANE 1000
#define LANES 32

struct queue {
    int32_t device;
    bool is_out_of_order;
};

typedef PI_VECTOR(struct pi_cl_command) commands;

static struct {
    pthread_mutex_t lock;
    struct pi_keys handles;
    PI_VECTOR(struct queue) queues;
    cl_device_id devices[MOST_DEVICES];
    int32_t device_count;
    commands arrived;
    size_t unfinished;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER, .handles = {.key_size = sizeof(cl_command_queue)}};

/* Over the rest. Only its holder calls the driver, and the job's threads never wait for it. */
static pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER;
static commands waiting;
static size_t first_waiting;
static struct device_clock {
    bool is_set;
    int64_t offset; /* Added to the device's time, gives the host's. */
    int64_t lane_ends[LANES];
} clocks[MOST_DEVICES];

static void describe(cl_device_id handle, int32_t id)
{
    char name[256] = "";
    uint32_t units = 0;
    uint64_t memory = 0;
    pi_cl_next.clGetDeviceInfo(handle, PI_CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    pi_cl_next.clGetDeviceInfo(handle, PI_CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    pi_cl_next.clGetDeviceInfo(handle, PI_CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    pi_sink_describe_device(&(struct pi_sink_device){.name = pi_sink_keep(name),
                                                     .id = id,
                                                     .processors = (int32_t)units,
                                                     .memory = (int64_t)memory});
}

static bool read_time(cl_event event, uint32_t which, int64_t *time)
{
    return pi_cl_next.clGetEventProfilingInfo(event, which, sizeof *time, time, NULL) ==
               PI_CL_SUCCESS &&
           *time > 0;
}

/*
 * OpenCL does not tell how the clocks relate, but a command is queued during its call. The offset
 * moves no further than each call demands, so it settles between the tightest ones and follows
 * drift.
 */
static void tune_clock(const struct pi_cl_command *command, int64_t queued)
{
    struct device_clock *clock = &clocks[command->activity.device];
    int64_t least = command->call_start - queued;
    int64_t most = command->call_end - (command->is_awaited ? command->activity.end : queued);
    clock->offset = pi_max(least, pi_min(clock->is_set ? clock->offset : least, most));
    clock->is_set = true;
}

/* False if the driver kept no times. */
static bool read_times(struct pi_cl_command *command)
{
    struct pi_sink_activity *activity = &command->activity;
    int64_t queued;
    if (!read_time(command->event, PI_CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !read_time(command->event, PI_CL_PROFILING_COMMAND_START, &activity->start) ||
        !read_time(command->event, PI_CL_PROFILING_COMMAND_END, &activity->end) ||
        activity->end < activity->start)
        return false;
    tune_clock(command, pi_min(queued, activity->start));
    return true;
}

static void hand_over(struct pi_sink_activity *activity)
{
    struct device_clock *clock = &clocks[activity->device];
    if (activity->stream == 0) {
        uint32_t lane = 0;
        while (lane + 1 < LANES && clock->lane_ends[lane] > activity->start)
            lane++;
        clock->lane_ends[lane] = activity->end;
        activity->stream = FIRST_LANE + lane;
    }
    activity->start += clock->offset;
    activity->end += clock->offset;
    pi_sink_add_activity(activity);
}

/* Of up to BATCH commands, hands over those that have ended, and clears their events. Stops at the
 * first that has not, unless it `skips` those. Returns how many it has passed. */
static size_t collect(struct pi_cl_command *list, size_t count, bool skips)
{
    struct pi_sink_activity *timed[BATCH];
    size_t timed_count = 0;
    size_t passed = 0;
    for (; passed < count && passed < BATCH; passed++) {
        struct pi_cl_command *command = &list[passed];
        int32_t state = -1;
        pi_cl_next.clGetEventInfo(command->event, PI_CL_EVENT_COMMAND_EXECUTION_STATUS,
                                  sizeof state, &state, NULL);
        if (state > PI_CL_COMPLETE && skips)
            continue;
        if (state > PI_CL_COMPLETE)
            break;
        if (state == PI_CL_COMPLETE && read_times(command))
            timed[timed_count++] = &command->activity;
        else
            pi_sink_count_lost(1);
        pi_cl_next.clReleaseEvent(command->event);
        command->event = NULL;
    }
    for (size_t i = 0; i < timed_count; i++)
        hand_over(timed[i]);
    return passed;
}

/* Twice what arrives, so that it catches up. */
static void collect_oldest(void)
{
    for (size_t passed = BATCH, round = 0; passed == BATCH && round < 2; round++) {
        passed = collect(waiting.items + first_waiting, waiting.count - first_waiting, false);
        first_waiting += passed;
    }
    if (first_waiting > 0 && first_waiting >= waiting.count / 2) {
        waiting.count -= first_waiting;
        memmove(waiting.items, waiting.items + first_waiting,
                waiting.count * sizeof *waiting.items);
        first_waiting = 0;
    }
}

/* Without memory they stay where they are. */
static void take_arrivals(void)
{
    pthread_mutex_lock(&shared.lock);
    commands *arrived = &shared.arrived;
    if (arrived->count > 0 && PI_RESERVE(&waiting, waiting.count + arrived->count)) {
        memcpy(waiting.items + waiting.count, arrived->items,
               arrived->count * sizeof *arrived->items);
        waiting.count += arrived->count;
        arrived->count = 0;
    }
    shared.unfinished = waiting.count - first_waiting;
    pthread_mutex_unlock(&shared.lock);
}

void pi_cl_follow(const struct pi_cl_command *command)
{
    pthread_mutex_lock(&shared.lock);
    uint32_t number = pi_keys_find(&shared.handles, &command->queue);
    bool is_kept = number != PI_NONE && shared.queues.items[number].device < MOST_DEVICES &&
                   shared.arrived.count + shared.unfinished < MOST_PENDING &&
                   PI_PUSH(&shared.arrived, *command);
    if (is_kept) {
        struct pi_sink_activity *kept = &shared.arrived.items[shared.arrived.count - 1].activity;
        kept->device = shared.queues.items[number].device;
        kept->stream = shared.queues.items[number].is_out_of_order ? 0 : number + 1;
    }
    bool is_due = shared.arrived.count >= BATCH;
    pthread_mutex_unlock(&shared.lock);
    if (!is_kept) {
        pi_cl_next.clReleaseEvent(command->event);
        pi_sink_count_lost(1);
    }
    if (is_due && pthread_mutex_trylock(&collecting) == 0) {
        take_arrivals();
        collect_oldest();
        pthread_mutex_unlock(&collecting);
    }
}

/* Returns how many are unfinished. */
static size_t collect_all(void)
{
    pthread_mutex_lock(&collecting);
    take_arrivals();
    for (size_t at = first_waiting; at < waiting.count;)
        at += collect(waiting.items + at, waiting.count - at, true);
    size_t left = 0;
    for (size_t i = first_waiting; i < waiting.count; i++)
        if (waiting.items[i].event)
            waiting.items[left++] = waiting.items[i];
    waiting.count = left;
    first_waiting = 0;
    pthread_mutex_unlock(&collecting);
    return left;
}

static void flush(void)
{
    collect_all();
}

/* Also begins a capture: a call that was under way when the last one stopped has left a command. */
static void drop_all(void)
{
    pthread_mutex_lock(&collecting);
    take_arrivals();
    for (size_t i = first_waiting; i < waiting.count; i++)
        pi_cl_next.clReleaseEvent(waiting.items[i].event);
    waiting.count = first_waiting = 0;
    pthread_mutex_unlock(&collecting);
}

/* Commands still in a queue by then belong to the time after the capture. */
static void stop(void)
{
    int64_t limit = pi_sink_now() + LONGEST_DRAIN;
    while (collect_all() > 0 && pi_sink_now() < limit)
        nanosleep(&(struct timespec){.tv_nsec = 10 * PI_MS}, NULL);
    drop_all();
}

/* The events are the parent's, whose driver a child cannot use. */
static void forget(void)
{
    pthread_mutex_init(&shared.lock, NULL);
    pthread_mutex_init(&collecting, NULL);
    shared.arrived = waiting = (commands){0};
    first_waiting = 0;
}

static const struct pi_collector collector = {"opencl", drop_all, flush, stop, forget};

void pi_cl_add_queue(cl_command_queue queue, cl_device_id device, bool is_out_of_order)
{
    if (!pi_sink_attach(&collector))
        return;
    pthread_mutex_lock(&shared.lock);
    int32_t id = 0;
    while (id < shared.device_count && shared.devices[id] != device)
        id++;
    bool is_new = id == shared.device_count && id < MOST_DEVICES;
    if (is_new)
        shared.devices[shared.device_count++] = device;
    uint32_t number = PI_RESERVE(&shared.queues, shared.handles.count + 1)
                          ? pi_keys_add(&shared.handles, &queue)
                          : PI_NONE;
    if (number != PI_NONE)
        shared.queues.items[number] = (struct queue){id, is_out_of_order};
    pthread_mutex_unlock(&shared.lock);
    if (is_new)
        describe(device, id);
}
