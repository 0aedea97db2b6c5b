/* Fault: each batch is fetched from slow storage while the device waits. Fix: threads that fetch
 * batches ahead. */
#include <pthread.h>
#include <time.h>

#include "job.h"

#define SIZE (512 * GROUP_SIZE)
#define ROUNDS 100
#define STORAGE_DELAY_NS 12000000
#define AHEAD 8

static cl_mem values;
static float batches[AHEAD][SIZE];
static pthread_t loaders[AHEAD];
static float result;

static void *load_batch(void *batch)
{
    nanosleep(&(struct timespec){.tv_nsec = STORAGE_DELAY_NS}, NULL);
    for (size_t i = 0; i < SIZE; i++)
        ((float *)batch)[i] = 128;
    return batch;
}

static void train(const struct job *job)
{
    static int step;
    int slot = step++ % AHEAD;
    if (job->is_fixed)
        pthread_join(loaders[slot], NULL);
    else
        load_batch(batches[slot]);
    CHECK(clEnqueueWriteBuffer(job->queue, values, CL_FALSE, 0, sizeof batches[slot], batches[slot],
                               0, NULL, NULL));
    scale(job, values, SIZE, 1 / 256.0f);
    CHECK(clEnqueueNDRangeKernel(job->queue, job->relax, 1, NULL, &(size_t){SIZE},
                                 &(size_t){GROUP_SIZE}, 0, NULL, NULL));
    CHECK(
        clEnqueueReadBuffer(job->queue, values, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
    if (job->is_fixed)
        CHECK(pthread_create(&loaders[slot], NULL, load_batch, batches[slot]));
}

int main(int argc, char **argv)
{
    struct job job = open_job(argc, argv);
    values = new_buffer(&job, SIZE);
    set_arguments(&job, values, ROUNDS);
    for (int slot = 0; job.is_fixed && slot < AHEAD; slot++)
        CHECK(pthread_create(&loaders[slot], NULL, load_batch, batches[slot]));
    run_steps(&job, train);
    check_result(result, relaxed(0.5f, ROUNDS));
}
