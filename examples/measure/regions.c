/* Nested and overlapping regions, steps and a counter. The report is printed at exit. */
#include <profileinsight/measure.h>

#include <stdio.h>

#define CELLS 100000

static double cells[CELLS];

static void relax(void)
{
    PI_FUNCTION_BEGIN();
    for (int i = 1; i + 1 < CELLS; i++)
        cells[i] = (cells[i - 1] + cells[i + 1]) / 2;
    PI_COUNTER_ADD("cells", CELLS - 2);
    PI_FUNCTION_END();
}

int main(void)
{
    pi_region_begin("set up");
    for (int i = 0; i < CELLS; i++)
        cells[i] = i % 7;
    pi_region_end("set up");

    pi_step_mark();
    for (int step = 0; step < 10; step++) {
        /* Like a message in flight, it begins in one region and ends after it. */
        pi_region_begin("solve");
        uint64_t exchange = pi_region_start("exchange");
        for (int sweep = 0; sweep < 4; sweep++)
            relax();
        pi_region_end("solve");
        pi_region_stop(exchange);
        pi_step_mark();
    }
    printf("%g\n", cells[CELLS / 2]);
    return 0;
}
