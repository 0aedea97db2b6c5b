/* Fault: the host waits for each item's score before it asks for the next item, which takes a while
 * to come. Fix: read without blocking, and wait once. */
#include <time.h>

#include "job.h"

#define ITEMS 10
#define SIZE (4 * GROUP_SIZE)
#define ROUNDS 2000
#define ITEM_DELAY_NS 400000

static cl_mem values;
static float scores[ITEMS];

static void await_item(void)
{
    nanosleep(&(struct timespec){.tv_nsec = ITEM_DELAY_NS}, NULL);
}

static void score_items(const struct job *job)
{
    scale(job, values, SIZE, 0);
    for (int item = 0; item < ITEMS; item++) {
        await_item();
        CHECK(clEnqueueNDRangeKernel(job->queue, job->relax, 1, NULL, &(size_t){SIZE},
                                     &(size_t){GROUP_SIZE}, 0, NULL, NULL));
        CHECK(clEnqueueReadBuffer(job->queue, values, !job->is_fixed, 0, sizeof(float),
                                  &scores[item], 0, NULL, NULL));
    }
    CHECK(clFinish(job->queue));
}

int main(int argc, char **argv)
{
    struct job job = open_job(argc, argv);
    values = new_buffer(&job, SIZE);
    set_arguments(&job, values, ROUNDS);
    run_steps(&job, score_items);
    for (int item = 0; item < ITEMS; item++)
        check_result(scores[item], relaxed(0, (item + 1) * ROUNDS));
}
