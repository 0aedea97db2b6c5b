#include "record/opencl/calls.h"

#include "record/opencl/commands.h"

#define MOST_PROPERTIES 64
#define CALLER pi_cl_caller(__builtin_return_address(0))

#define TO_DEVICE(size) copy("Memcpy HtoD", size)
#define TO_HOST(size) copy("Memcpy DtoH", size)
#define ON_DEVICE(size) copy("Memcpy DtoD", size)
#define ANYWHERE(size) copy("Memcpy", size)

static struct pi_sink_activity copy(const char *name, size_t bytes)
{
    return (struct pi_sink_activity){.name = name, .kind = PI_SINK_COPY, .bytes = (int64_t)bytes};
}

static struct pi_sink_activity fill(size_t bytes)
{
    return (struct pi_sink_activity){
        .name = "Memset (Device)", .kind = PI_SINK_MEMSET, .bytes = (int64_t)bytes};
}

/* A map that discards the contents moves none of them. */
static struct pi_sink_activity map(uint64_t flags, size_t bytes)
{
    return TO_HOST(flags & PI_CL_MAP_WRITE_INVALIDATE_REGION ? 0 : bytes);
}

static size_t volume(const size_t *region)
{
    return region[0] * region[1] * region[2];
}

/* Without a local size the driver chooses one, and the grid is unknown. */
static struct pi_sink_activity launch(cl_kernel kernel, uint32_t dimensions, const size_t *global,
                                      const size_t *local)
{
    char name[1024];
    bool is_named = pi_cl_next.clGetKernelInfo(kernel, PI_CL_KERNEL_FUNCTION_NAME, sizeof name,
                                               name, NULL) == PI_CL_SUCCESS;
    struct pi_sink_activity activity = {.name = pi_sink_keep(is_named ? name : NULL),
                                        .kind = PI_SINK_KERNEL};
    for (uint32_t i = 0; global && local && i < dimensions && i < 3 && local[i] > 0; i++) {
        activity.grid[i] = (uint32_t)((global[i] + local[i] - 1) / local[i]);
        activity.block[i] = (uint32_t)local[i];
    }
    return activity;
}

static void add_call(const char *name, int64_t start, int64_t end, uint32_t correlation,
                     const void *caller)
{
    pi_sink_add_span(&(struct pi_sink_span){.name = name,
                                            .start = start,
                                            .end = end,
                                            .correlation = correlation,
                                            .kind = PI_SINK_OPENCL_CALL,
                                            .caller = caller});
}

/* The job keeps its own reference to an event that it asked for. */
static void add_command(const char *name, struct pi_cl_command *command, const cl_event *asked,
                        const void *caller)
{
    if (asked) {
        command->event = *asked;
        pi_cl_next.clRetainEvent(command->event);
    }
    command->activity.correlation = pi_sink_new_correlation();
    add_call(name, command->call_start, command->call_end, command->activity.correlation, caller);
    pi_cl_follow(command);
}

// NOLINTBEGIN(bugprone-macro-parentheses)

/* The body of a function that gives the device nothing to do. */
#define PASS_ON(function, ...)                                                                     \
    if (!pi_sink_is_capturing())                                                                   \
        return pi_cl_next.function(__VA_ARGS__);                                                   \
    int64_t start = pi_sink_now();                                                                 \
    __auto_type result = pi_cl_next.function(__VA_ARGS__);                                         \
    add_call(#function, start, pi_sink_now(), 0, CALLER);                                          \
    return result

/* The body of one that enqueues. `work` is looked at only once the driver has accepted the call. */
#define FOLLOW(function, blocking, work, succeeded, ...)                                           \
    bool is_traced = pi_sink_is_capturing();                                                       \
    cl_event own = NULL;                                                                           \
    cl_event *target = event || !is_traced ? event : &own;                                         \
    int64_t start = is_traced ? pi_sink_now() : 0;                                                 \
    __auto_type result = pi_cl_next.function(__VA_ARGS__);                                         \
    if (is_traced && (succeeded)) {                                                                \
        int64_t end = pi_sink_now();                                                               \
        struct pi_cl_command command = {work, queue, own, start, end, (blocking) == AWAITS};       \
        add_command((blocking) ? #function " (blocking)" : #function, &command, event, CALLER);    \
    }                                                                                              \
    return result

#define ENQUEUE(function, blocking, work, ...)                                                     \
    FOLLOW(function, blocking, work, result == PI_CL_SUCCESS, queue, __VA_ARGS__, wait_count,      \
           waits, target)
#define MAP(function, work, ...)                                                                   \
    FOLLOW(function, READS, work, result != NULL, queue, __VA_ARGS__, wait_count, waits, target,   \
           status)

// NOLINTEND(bugprone-macro-parentheses)

enum blocking {
    NEVER,
    STAGES, /* A blocking upload may return once its data is staged. */
    AWAITS,
};
#define READS (blocks ? AWAITS : NEVER)
#define WRITES (blocks ? STAGES : NEVER)

/* Queues keep times from the start, since that cannot be turned on when a capture begins. */

cl_command_queue pi_clCreateCommandQueue(cl_context context, cl_device_id device,
                                         uint64_t properties, int32_t *status)
{
    cl_command_queue queue = pi_cl_next.clCreateCommandQueue(
        context, device, properties | PI_CL_QUEUE_PROFILING_ENABLE, status);
    if (!queue)
        return pi_cl_next.clCreateCommandQueue(context, device, properties, status);
    pi_cl_add_queue(queue, device, properties & PI_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return queue;
}

cl_command_queue pi_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                       const uint64_t *properties, int32_t *status)
{
    uint64_t timed[MOST_PROPERTIES + 3] = {PI_CL_QUEUE_PROPERTIES, PI_CL_QUEUE_PROFILING_ENABLE};
    size_t count = 2;
    const uint64_t *pair = properties;
    for (; pair && pair[0] && count <= MOST_PROPERTIES; pair += 2) {
        if (pair[0] == PI_CL_QUEUE_PROPERTIES) {
            timed[1] |= pair[1];
        } else {
            timed[count++] = pair[0];
            timed[count++] = pair[1];
        }
    }
    cl_command_queue queue =
        pair && pair[0]
            ? NULL
            : pi_cl_next.clCreateCommandQueueWithProperties(context, device, timed, status);
    if (!queue)
        return pi_cl_next.clCreateCommandQueueWithProperties(context, device, properties, status);
    pi_cl_add_queue(queue, device, timed[1] & PI_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return queue;
}

cl_mem pi_clCreateBuffer(cl_context context, uint64_t flags, size_t size, void *host,
                         int32_t *status)
{
    PASS_ON(clCreateBuffer, context, flags, size, host, status);
}

int32_t pi_clReleaseMemObject(cl_mem memory)
{
    PASS_ON(clReleaseMemObject, memory);
}

void *pi_clSVMAlloc(cl_context context, uint64_t flags, size_t size, unsigned alignment)
{
    PASS_ON(clSVMAlloc, context, flags, size, alignment);
}

int32_t pi_clBuildProgram(cl_program program, uint32_t count, const cl_device_id *devices,
                          const char *options, pi_cl_notify notify, void *data)
{
    PASS_ON(clBuildProgram, program, count, devices, options, notify, data);
}

int32_t pi_clCompileProgram(cl_program program, uint32_t count, const cl_device_id *devices,
                            const char *options, uint32_t header_count, const cl_program *headers,
                            const char **names, pi_cl_notify notify, void *data)
{
    PASS_ON(clCompileProgram, program, count, devices, options, header_count, headers, names,
            notify, data);
}

cl_program pi_clLinkProgram(cl_context context, uint32_t count, const cl_device_id *devices,
                            const char *options, uint32_t part_count, const cl_program *parts,
                            pi_cl_notify notify, void *data, int32_t *status)
{
    PASS_ON(clLinkProgram, context, count, devices, options, part_count, parts, notify, data,
            status);
}

int32_t pi_clWaitForEvents(uint32_t count, const cl_event *events)
{
    PASS_ON(clWaitForEvents, count, events);
}

int32_t pi_clFlush(cl_command_queue queue)
{
    PASS_ON(clFlush, queue);
}

int32_t pi_clFinish(cl_command_queue queue)
{
    PASS_ON(clFinish, queue);
}

int32_t pi_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, uint32_t dimensions,
                                  const size_t *offset, const size_t *global, const size_t *local,
                                  PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueNDRangeKernel, NEVER, launch(kernel, dimensions, global, local), kernel,
            dimensions, offset, global, local);
}

int32_t pi_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueTask, NEVER, launch(kernel, 1, &(size_t){1}, &(size_t){1}), kernel);
}

int32_t pi_clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, uint32_t blocks,
                               size_t offset, size_t size, void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueReadBuffer, READS, TO_HOST(size), memory, blocks, offset, size, host);
}

int32_t pi_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, uint32_t blocks,
                                size_t offset, size_t size, const void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueWriteBuffer, WRITES, TO_DEVICE(size), memory, blocks, offset, size, host);
}

int32_t pi_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                               size_t to_offset, size_t size, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueCopyBuffer, NEVER, ON_DEVICE(size), from, to, from_offset, to_offset, size);
}

int32_t pi_clEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void *pattern,
                               size_t pattern_size, size_t offset, size_t size, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueFillBuffer, NEVER, fill(size), memory, pattern, pattern_size, offset, size);
}

int32_t pi_clEnqueueReadBufferRect(cl_command_queue queue, cl_mem memory, uint32_t blocks,
                                   PI_CL_REGION, PI_CL_PITCHES, void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueReadBufferRect, READS, TO_HOST(volume(region)), memory, blocks, from_origin,
            to_origin, region, row, slice, other_row, other_slice, host);
}

int32_t pi_clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem memory, uint32_t blocks,
                                    PI_CL_REGION, PI_CL_PITCHES, const void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueWriteBufferRect, WRITES, TO_DEVICE(volume(region)), memory, blocks,
            from_origin, to_origin, region, row, slice, other_row, other_slice, host);
}

int32_t pi_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, PI_CL_REGION,
                                   PI_CL_PITCHES, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueCopyBufferRect, NEVER, ON_DEVICE(volume(region)), from, to, from_origin,
            to_origin, region, row, slice, other_row, other_slice);
}

int32_t pi_clEnqueueReadImage(cl_command_queue queue, cl_mem image, uint32_t blocks,
                              const size_t *origin, const size_t *region, size_t row, size_t slice,
                              void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueReadImage, READS, TO_HOST(0), image, blocks, origin, region, row, slice, host);
}

int32_t pi_clEnqueueWriteImage(cl_command_queue queue, cl_mem image, uint32_t blocks,
                               const size_t *origin, const size_t *region, size_t row, size_t slice,
                               const void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueWriteImage, WRITES, TO_DEVICE(0), image, blocks, origin, region, row, slice,
            host);
}

int32_t pi_clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, PI_CL_REGION,
                              PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueCopyImage, NEVER, ON_DEVICE(0), from, to, from_origin, to_origin, region);
}

int32_t pi_clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem from, cl_mem to,
                                      const size_t *origin, const size_t *region, size_t offset,
                                      PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueCopyImageToBuffer, NEVER, ON_DEVICE(0), from, to, origin, region, offset);
}

int32_t pi_clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                                      const size_t *origin, const size_t *region, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueCopyBufferToImage, NEVER, ON_DEVICE(0), from, to, offset, origin, region);
}

int32_t pi_clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                              const size_t *origin, const size_t *region, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueFillImage, NEVER, fill(0), image, colour, origin, region);
}

void *pi_clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, uint32_t blocks, uint64_t flags,
                            size_t offset, size_t size, PI_CL_EVENTS, int32_t *status)
{
    MAP(clEnqueueMapBuffer, map(flags, size), memory, blocks, flags, offset, size);
}

void *pi_clEnqueueMapImage(cl_command_queue queue, cl_mem image, uint32_t blocks, uint64_t flags,
                           const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                           PI_CL_EVENTS, int32_t *status)
{
    MAP(clEnqueueMapImage, TO_HOST(0), image, blocks, flags, origin, region, row, slice);
}

int32_t pi_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *host, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueUnmapMemObject, NEVER, TO_DEVICE(0), memory, host);
}

int32_t pi_clEnqueueMigrateMemObjects(cl_command_queue queue, uint32_t count,
                                      const cl_mem *memories, uint64_t flags, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueMigrateMemObjects, NEVER, ANYWHERE(0), count, memories, flags);
}

int32_t pi_clEnqueueSVMMemcpy(cl_command_queue queue, uint32_t blocks, void *to, const void *from,
                              size_t size, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueSVMMemcpy, WRITES, ANYWHERE(size), blocks, to, from, size);
}

int32_t pi_clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern,
                               size_t pattern_size, size_t size, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueSVMMemFill, NEVER, fill(size), to, pattern, pattern_size, size);
}

int32_t pi_clEnqueueSVMMap(cl_command_queue queue, uint32_t blocks, uint64_t flags, void *memory,
                           size_t size, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueSVMMap, READS, map(flags, size), blocks, flags, memory, size);
}

int32_t pi_clEnqueueSVMUnmap(cl_command_queue queue, void *memory, PI_CL_EVENTS)
{
    ENQUEUE(clEnqueueSVMUnmap, NEVER, TO_DEVICE(0), memory);
}
