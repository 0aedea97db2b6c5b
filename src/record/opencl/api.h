/* As much of OpenCL as the layer needs. tests/collectors/opencl_declarations.c checks all of it. */
#ifndef PI_RECORD_OPENCL_API_H
#define PI_RECORD_OPENCL_API_H

#include "base/common.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): OpenCL's own tags
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
typedef void (*pi_cl_notify)(cl_program, void *);

#define PI_CL_CONSTANTS(X)                                                                         \
    X(SUCCESS, 0)                                                                                  \
    X(COMPLETE, 0)                                                                                 \
    X(INVALID_VALUE, -30)                                                                          \
    X(QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1)                                                      \
    X(QUEUE_PROFILING_ENABLE, 2)                                                                   \
    X(MAP_WRITE_INVALIDATE_REGION, 4)                                                              \
    X(DEVICE_MAX_COMPUTE_UNITS, 0x1002)                                                            \
    X(DEVICE_GLOBAL_MEM_SIZE, 0x101F)                                                              \
    X(DEVICE_NAME, 0x102B)                                                                         \
    X(QUEUE_PROPERTIES, 0x1093)                                                                    \
    X(KERNEL_FUNCTION_NAME, 0x1190)                                                                \
    X(EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)                                                      \
    X(PROFILING_COMMAND_QUEUED, 0x1280)                                                            \
    X(PROFILING_COMMAND_START, 0x1282)                                                             \
    X(PROFILING_COMMAND_END, 0x1283)                                                               \
    X(LAYER_API_VERSION, 0x4240)                                                                   \
    X(LAYER_NAME, 0x4241)                                                                          \
    X(LAYER_API_VERSION_100, 100)

#define PI_CL_ENUMERATOR(name, value) PI_CL_##name = (value),
enum {
    PI_CL_CONSTANTS(PI_CL_ENUMERATOR)
};

/* Parameters that many functions share. */
#define PI_CL_EVENTS uint32_t wait_count, const cl_event *waits, cl_event *event
#define PI_CL_QUERY uint32_t what, size_t size, void *value, size_t *size_out
#define PI_CL_REGION const size_t *from_origin, const size_t *to_origin, const size_t *region
#define PI_CL_PITCHES size_t row, size_t slice, size_t other_row, size_t other_slice

/* The rows of these two lists: the place in the loader's table, the result, name and parameters. */
#define PI_CL_USED(X)                                                                              \
    X(3, int32_t, clGetDeviceInfo, cl_device_id device, PI_CL_QUERY)                               \
    X(39, int32_t, clGetKernelInfo, cl_kernel kernel, PI_CL_QUERY)                                 \
    X(42, int32_t, clGetEventInfo, cl_event event, PI_CL_QUERY)                                    \
    X(43, int32_t, clRetainEvent, cl_event event)                                                  \
    X(44, int32_t, clReleaseEvent, cl_event event)                                                 \
    X(45, int32_t, clGetEventProfilingInfo, cl_event event, PI_CL_QUERY)

#define PI_CL_TRACED(X)                                                                            \
    X(9, cl_command_queue, clCreateCommandQueue, cl_context context, cl_device_id device,          \
      uint64_t properties, int32_t *status)                                                        \
    X(123, cl_command_queue, clCreateCommandQueueWithProperties, cl_context context,               \
      cl_device_id device, const uint64_t *properties, int32_t *status)                            \
    X(14, cl_mem, clCreateBuffer, cl_context context, uint64_t flags, size_t size, void *host,     \
      int32_t *status)                                                                             \
    X(18, int32_t, clReleaseMemObject, cl_mem memory)                                              \
    X(126, void *, clSVMAlloc, cl_context context, uint64_t flags, size_t size,                    \
      unsigned alignment)                                                                          \
    X(30, int32_t, clBuildProgram, cl_program program, uint32_t count,                             \
      const cl_device_id *devices, const char *options, pi_cl_notify notify, void *data)           \
    X(98, int32_t, clCompileProgram, cl_program program, uint32_t count,                           \
      const cl_device_id *devices, const char *options, uint32_t header_count,                     \
      const cl_program *headers, const char **names, pi_cl_notify notify, void *data)              \
    X(99, cl_program, clLinkProgram, cl_context context, uint32_t count,                           \
      const cl_device_id *devices, const char *options, uint32_t part_count,                       \
      const cl_program *parts, pi_cl_notify notify, void *data, int32_t *status)                   \
    X(41, int32_t, clWaitForEvents, uint32_t count, const cl_event *events)                        \
    X(46, int32_t, clFlush, cl_command_queue queue)                                                \
    X(47, int32_t, clFinish, cl_command_queue queue)                                               \
    X(59, int32_t, clEnqueueNDRangeKernel, cl_command_queue queue, cl_kernel kernel,               \
      uint32_t dimensions, const size_t *offset, const size_t *global, const size_t *local,        \
      PI_CL_EVENTS)                                                                                \
    X(60, int32_t, clEnqueueTask, cl_command_queue queue, cl_kernel kernel, PI_CL_EVENTS)          \
    X(48, int32_t, clEnqueueReadBuffer, cl_command_queue queue, cl_mem memory, uint32_t blocks,    \
      size_t offset, size_t size, void *host, PI_CL_EVENTS)                                        \
    X(49, int32_t, clEnqueueWriteBuffer, cl_command_queue queue, cl_mem memory, uint32_t blocks,   \
      size_t offset, size_t size, const void *host, PI_CL_EVENTS)                                  \
    X(50, int32_t, clEnqueueCopyBuffer, cl_command_queue queue, cl_mem from, cl_mem to,            \
      size_t from_offset, size_t to_offset, size_t size, PI_CL_EVENTS)                             \
    X(102, int32_t, clEnqueueFillBuffer, cl_command_queue queue, cl_mem memory,                    \
      const void *pattern, size_t pattern_size, size_t offset, size_t size, PI_CL_EVENTS)          \
    X(86, int32_t, clEnqueueReadBufferRect, cl_command_queue queue, cl_mem memory,                 \
      uint32_t blocks, PI_CL_REGION, PI_CL_PITCHES, void *host, PI_CL_EVENTS)                      \
    X(87, int32_t, clEnqueueWriteBufferRect, cl_command_queue queue, cl_mem memory,                \
      uint32_t blocks, PI_CL_REGION, PI_CL_PITCHES, const void *host, PI_CL_EVENTS)                \
    X(88, int32_t, clEnqueueCopyBufferRect, cl_command_queue queue, cl_mem from, cl_mem to,        \
      PI_CL_REGION, PI_CL_PITCHES, PI_CL_EVENTS)                                                   \
    X(51, int32_t, clEnqueueReadImage, cl_command_queue queue, cl_mem image, uint32_t blocks,      \
      const size_t *origin, const size_t *region, size_t row, size_t slice, void *host,            \
      PI_CL_EVENTS)                                                                                \
    X(52, int32_t, clEnqueueWriteImage, cl_command_queue queue, cl_mem image, uint32_t blocks,     \
      const size_t *origin, const size_t *region, size_t row, size_t slice, const void *host,      \
      PI_CL_EVENTS)                                                                                \
    X(53, int32_t, clEnqueueCopyImage, cl_command_queue queue, cl_mem from, cl_mem to,             \
      PI_CL_REGION, PI_CL_EVENTS)                                                                  \
    X(54, int32_t, clEnqueueCopyImageToBuffer, cl_command_queue queue, cl_mem from, cl_mem to,     \
      const size_t *origin, const size_t *region, size_t offset, PI_CL_EVENTS)                     \
    X(55, int32_t, clEnqueueCopyBufferToImage, cl_command_queue queue, cl_mem from, cl_mem to,     \
      size_t offset, const size_t *origin, const size_t *region, PI_CL_EVENTS)                     \
    X(103, int32_t, clEnqueueFillImage, cl_command_queue queue, cl_mem image, const void *colour,  \
      const size_t *origin, const size_t *region, PI_CL_EVENTS)                                    \
    X(56, void *, clEnqueueMapBuffer, cl_command_queue queue, cl_mem memory, uint32_t blocks,      \
      uint64_t flags, size_t offset, size_t size, PI_CL_EVENTS, int32_t *status)                   \
    X(57, void *, clEnqueueMapImage, cl_command_queue queue, cl_mem image, uint32_t blocks,        \
      uint64_t flags, const size_t *origin, const size_t *region, size_t *row, size_t *slice,      \
      PI_CL_EVENTS, int32_t *status)                                                               \
    X(58, int32_t, clEnqueueUnmapMemObject, cl_command_queue queue, cl_mem memory, void *host,     \
      PI_CL_EVENTS)                                                                                \
    X(104, int32_t, clEnqueueMigrateMemObjects, cl_command_queue queue, uint32_t count,            \
      const cl_mem *memories, uint64_t flags, PI_CL_EVENTS)                                        \
    X(129, int32_t, clEnqueueSVMMemcpy, cl_command_queue queue, uint32_t blocks, void *to,         \
      const void *from, size_t size, PI_CL_EVENTS)                                                 \
    X(130, int32_t, clEnqueueSVMMemFill, cl_command_queue queue, void *to, const void *pattern,    \
      size_t pattern_size, size_t size, PI_CL_EVENTS)                                              \
    X(131, int32_t, clEnqueueSVMMap, cl_command_queue queue, uint32_t blocks, uint64_t flags,      \
      void *memory, size_t size, PI_CL_EVENTS)                                                     \
    X(132, int32_t, clEnqueueSVMUnmap, cl_command_queue queue, void *memory, PI_CL_EVENTS)

#define PI_CL_MEMBER(place, result, name, ...) result (*name)(__VA_ARGS__);
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

/* The functions of the next layer, or of the loader. */
extern struct pi_cl_functions {
    PI_CL_USED(PI_CL_MEMBER)
    PI_CL_TRACED(PI_CL_MEMBER)
} pi_cl_next;

#endif
