#include "record/opencl/commands.h"

#include <pthread.h>
#include <string.h>

#include "base/keys.h"
#include "base/vector.h"

#define MOST_DEVICES 16
#define MOST_PENDING ((size_t)256 * 1024)
#define LONGEST_DRAIN (500 * PI_MS)
/* Commands that are placed on the host's clock together. */
#define BATCH 256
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

/* The rest belongs to the sink's thread. */
static commands taken;
static commands waiting;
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
    pthread_mutex_unlock(&shared.lock);
    if (!is_kept) {
        pi_cl_next.clReleaseEvent(command->event);
        pi_sink_count_lost(1);
    }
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

/* Moves the unfinished ones to the front, and returns their number. */
static size_t collect(struct pi_cl_command *list, size_t count)
{
    struct pi_sink_activity batch[BATCH];
    size_t finished = 0;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t state = -1;
        pi_cl_next.clGetEventInfo(list[i].event, PI_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                  &state, NULL);
        if (state > PI_CL_COMPLETE) {
            list[left++] = list[i];
        } else {
            if (state == PI_CL_COMPLETE && read_times(&list[i]))
                batch[finished++] = list[i].activity;
            else
                pi_sink_count_lost(1);
            pi_cl_next.clReleaseEvent(list[i].event);
        }
        if (finished == BATCH || i + 1 == count) {
            for (size_t j = 0; j < finished; j++)
                hand_over(&batch[j]);
            finished = 0;
        }
    }
    return left;
}

static void take_arrivals(void)
{
    commands emptied = {taken.items, 0, taken.capacity};
    pthread_mutex_lock(&shared.lock);
    taken = shared.arrived;
    shared.arrived = emptied;
    shared.unfinished = waiting.count;
    pthread_mutex_unlock(&shared.lock);
}

static void release_all(commands *list)
{
    for (; list->count > 0; list->count--)
        pi_cl_next.clReleaseEvent(list->items[list->count - 1].event);
}

static void flush(void)
{
    waiting.count = collect(waiting.items, waiting.count);
    take_arrivals();
    taken.count = collect(taken.items, taken.count);
    if (taken.count > 0 && PI_RESERVE(&waiting, waiting.count + taken.count)) {
        memcpy(waiting.items + waiting.count, taken.items, taken.count * sizeof *taken.items);
        waiting.count += taken.count;
    } else if (taken.count > 0) {
        pi_sink_count_lost(taken.count);
        release_all(&taken);
    }
}

/* Commands still in a queue by then belong to the time after the capture. */
static void stop(void)
{
    int64_t limit = pi_sink_now() + LONGEST_DRAIN;
    for (flush(); waiting.count > 0 && pi_sink_now() < limit; flush())
        nanosleep(&(struct timespec){.tv_nsec = 10 * PI_MS}, NULL);
    release_all(&waiting);
}

/* A call that was under way when the last capture stopped has left its command behind. */
static void start(void)
{
    take_arrivals();
    release_all(&taken);
}

/* The events are the parent's, whose driver a child cannot use. */
static void forget(void)
{
    pthread_mutex_init(&shared.lock, NULL);
    shared.arrived = taken = waiting = (commands){0};
}

static const struct pi_collector collector = {"opencl", start, flush, stop, forget};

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
