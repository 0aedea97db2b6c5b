/*
 * An OpenMP program that knows nothing of the toolkit.
 *
 *     clang -fopenmp threads.c -o threads && profileinsight time --with openmp -- ./threads
 *     gcc -fopenmp threads.c -o threads && profileinsight time --with openmp-gcc -- ./threads
 */
#include <stdio.h>

static long total;

static void add_in_loop(void)
{
#pragma omp parallel num_threads(3)
    {
        long own = 0;
#pragma omp for schedule(dynamic, 100)
        for (int i = 0; i < 1000; i++)
            own += i;
#pragma omp critical
        total += own;
    }
}

static void add_in_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        for (int i = 0; i < 8; i++) {
#pragma omp task
#pragma omp atomic
            total++;
        }
#pragma omp taskwait
    }
}

int main(void)
{
    for (int round = 0; round < 4; round++)
        add_in_loop();
    add_in_tasks();
    printf("total %ld\n", total);
    return 0;
}
