/*
 * A program that knows nothing of the toolkit, for three connectors.
 *
 *     cc -finstrument-functions sort.c -o sort
 *     profileinsight time --with instrument,malloc,function:qsort -- ./sort
 */
#include <stdio.h>
#include <stdlib.h>

#define COUNT 20000

static int scramble(int number)
{
    return number * 7919 % COUNT;
}

static int *make_numbers(void)
{
    int *numbers = malloc(COUNT * sizeof *numbers);
    for (int i = 0; numbers && i < COUNT; i++)
        numbers[i] = scramble(i);
    return numbers;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    int *numbers = make_numbers();
    if (!numbers)
        return 1;
    qsort(numbers, COUNT, sizeof *numbers, compare);
    printf("largest %d\n", numbers[COUNT - 1]);
    free(numbers);
    return 0;
}
