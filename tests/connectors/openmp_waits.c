/* Serial time between short parallel regions; nesting; and tasks that suspend. */
#include <unistd.h>

static int fibonacci(int n)
{
    int a = 0, b = 0;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskyield
#pragma omp taskwait
    return a + b;
}

int main(void)
{
    int result = 0;
#pragma omp parallel num_threads(3)
#pragma omp single nowait
    result = fibonacci(8);
    usleep(20000);
    /* Only one: libomp 14 can spin for ever on untied tasks that wait for others. */
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task untied
    {
#pragma omp taskyield
        usleep(1);
    }
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp sections
    {
#pragma omp section
        usleep(1);
#pragma omp section
        usleep(1);
    }
    return result != 21;
}
