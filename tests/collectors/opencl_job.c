/* One of each kind of OpenCL command, on both kinds of queue, with its results checked. */
#include "job.h"

#define SIZE (4 * GROUP_SIZE)
#define BYTES (SIZE * sizeof(float))

static float host[SIZE];

static void move_data(const struct job *job, cl_mem values, cl_mem other)
{
    cl_command_queue queue = job->queue;
    const size_t origin[3] = {0};
    const size_t region[3] = {16, 4, 2};
    cl_int status;
    host[0] = 3;
    CHECK(clEnqueueWriteBuffer(queue, values, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    scale(job, values, SIZE, 2);
    CHECK(clEnqueueCopyBuffer(queue, values, other, 0, 0, 512, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, other, CL_FALSE, origin, origin, region, 0, 0, 0, 0, host,
                                  0, NULL, NULL));
    float *mapped =
        clEnqueueMapBuffer(queue, other, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, &status);
    check(status, "clEnqueueMapBuffer");
    check_result(mapped[0], 6);
    check_result(host[0], 6);
    CHECK(clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

/* The job's own event stays its own, and a refused call stays refused. */
static void use_events(const struct job *job, cl_mem values)
{
    cl_event event;
    cl_int state;
    CHECK(clEnqueueNDRangeKernel(job->queue, job->relax, 1, NULL, &(size_t){SIZE}, NULL, 0, NULL,
                                 &event));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    CHECK(state);
    CHECK(clReleaseEvent(event));
    CHECK(clEnqueueReadBufferRect(job->queue, values, CL_TRUE, NULL, NULL, NULL, 0, 0, 0, 0, host,
                                  0, NULL, NULL) != CL_INVALID_VALUE);
}

/* The first kernel is held until the second has run. */
static void run_out_of_order(struct job job, cl_mem other)
{
    cl_int status;
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES,
                                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    job.queue = clCreateCommandQueueWithProperties(job.context, job.device, properties, &status);
    check(status, "clCreateCommandQueueWithProperties");
    cl_event gate = clCreateUserEvent(job.context, NULL);
    cl_event second;
    CHECK(clEnqueueNDRangeKernel(job.queue, job.relax, 1, NULL, &(size_t){SIZE},
                                 &(size_t){GROUP_SIZE}, 1, &gate, NULL));
    CHECK(
        clEnqueueFillBuffer(job.queue, other, &(float){0}, sizeof(float), 0, 32, 0, NULL, &second));
    CHECK(clWaitForEvents(1, &second));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(job.queue));
    CHECK(clReleaseCommandQueue(job.queue));
}

/* It never runs, and so has no times. */
static void fail_command(const struct job *job)
{
    cl_event gate = clCreateUserEvent(job->context, NULL);
    CHECK(clEnqueueNDRangeKernel(job->queue, job->relax, 1, NULL, &(size_t){SIZE}, NULL, 1, &gate,
                                 NULL));
    CHECK(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
}

int main(int argc, char **argv)
{
    struct job job = open_job(argc, argv);
    cl_mem values = new_buffer(&job, SIZE);
    cl_mem other = new_buffer(&job, SIZE);
    set_arguments(&job, values, 10);
    move_data(&job, values, other);
    use_events(&job, values);
    run_out_of_order(job, other);
    CHECK(clReleaseMemObject(other));
    if (!job.is_fixed)
        fail_command(&job);
}
