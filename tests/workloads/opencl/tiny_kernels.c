/* Fault: a step launches 200 kernels of a few microseconds, each through a layer as slow as a
 * framework's dispatch. Fix: one kernel that loops. */
#include "job.h"

#define LAUNCHES 200
#define ROUNDS 40
#define DISPATCH_MS 0.025

static cl_mem values;
static float result;

static void dispatch(const struct job *job, int rounds)
{
    for (double start = now_ms(); now_ms() - start < DISPATCH_MS;)
        continue;
    set_arguments(job, values, rounds);
    CHECK(clEnqueueNDRangeKernel(job->queue, job->relax, 1, NULL, &(size_t){GROUP_SIZE},
                                 &(size_t){GROUP_SIZE}, 0, NULL, NULL));
}

static void solve(const struct job *job)
{
    scale(job, values, GROUP_SIZE, 0);
    if (job->is_fixed)
        dispatch(job, LAUNCHES * ROUNDS);
    for (int i = 0; !job->is_fixed && i < LAUNCHES; i++)
        dispatch(job, ROUNDS);
    CHECK(
        clEnqueueReadBuffer(job->queue, values, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
}

int main(int argc, char **argv)
{
    struct job job = open_job(argc, argv);
    values = new_buffer(&job, GROUP_SIZE);
    run_steps(&job, solve);
    check_result(result, relaxed(0, LAUNCHES * ROUNDS));
}
