/* What OpenCL and NVTX calls cost the thread that makes them. The queue is held during a round, so
 * that a device on the same cores does not compete with it. */
#include "job.h"
#include "timing.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

/* Ranges are recorded during any capture, so they need no GPU. */
static void mark_range(void)
{
    nvtxRangePushA("phase");
    nvtxRangePop();
}
#endif

static struct job job;
static cl_mem values;
static cl_event gate;

static void hold(void)
{
    gate = clCreateUserEvent(job.context, NULL);
    CHECK(clEnqueueBarrierWithWaitList(job.queue, 1, &gate, NULL));
}

static void finish(void)
{
    CHECK(clFinish(job.queue));
}

static void drain(void)
{
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    finish();
    CHECK(clReleaseEvent(gate));
}

static void launch(void)
{
    CHECK(clEnqueueNDRangeKernel(job.queue, job.relax, 1, NULL, &(size_t){GROUP_SIZE},
                                 &(size_t){GROUP_SIZE}, 0, NULL, NULL));
}

static void read_back(void)
{
    static float value;
    CHECK(clEnqueueReadBuffer(job.queue, values, CL_FALSE, 0, sizeof value, &value, 0, NULL, NULL));
}

int main(void)
{
    job = open_job(2, (char *[]){"opencl", "fixed"});
    values = new_buffer(&job, GROUP_SIZE);
    set_arguments(&job, values, 1);
    time_calls("clEnqueueNDRangeKernel", hold, launch, drain);
    time_calls("clEnqueueReadBuffer", hold, read_back, drain);
    time_calls("clFinish", nothing, finish, nothing);
#ifdef NVTX_VERSION
    time_calls("nvtxRangePush and Pop", nothing, mark_range, nothing);
#endif
}
