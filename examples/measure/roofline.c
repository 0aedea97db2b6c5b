/*
 * Regions that declare their operations and bytes, for the roofline:
 *
 *   PROFILEINSIGHT_OUTPUT=results ./example-roofline
 *   profileinsight roofline results/ --measure
 */
#include <profileinsight/measure.h>

#include <stdio.h>

#define LARGE (8 << 20)
#define SMALL (8 << 10)
#define DEGREE 32

static double x[LARGE];
static double y[LARGE];

/* Each element takes a product and a sum, two loads and a store. */
static inline void axpy(const char *name, int count, int passes)
{
    pi_region_begin(name);
    for (int pass = 0; pass < passes; pass++)
        for (int i = 0; i < count; i++)
            y[i] += 0.5 * x[i];
    pi_counter_add("flops_fp64", 2.0 * count * passes);
    pi_counter_add("bytes", 24.0 * count * passes);
    pi_counter_add("working_set", 16.0 * count);
    pi_region_end(name);
}

/* Each operation waits for the one before, which keeps it far from any roof. */
static void polynomial(int count)
{
    pi_region_begin("polynomial");
    for (int i = 0; i < count; i++) {
        double sum = 1;
        for (int k = 0; k < DEGREE; k++)
            sum = sum * x[i] + 1;
        y[i] = sum;
    }
    pi_counter_add("flops_fp64", 2.0 * DEGREE * count);
    pi_counter_add("bytes", 16.0 * count);
    pi_region_end("polynomial");
}

int main(void)
{
    for (int i = 0; i < LARGE; i++)
        x[i] = y[i] = (i % 7 + 1) / 8.0;
    for (int step = 0; step < 3; step++) {
        pi_region_begin("solve");
        axpy("large axpy", LARGE, 1);
        axpy("small axpy", SMALL, 200);
        polynomial(LARGE / 64);
        pi_region_end("solve");
    }
    printf("%g\n", y[0]);
    return 0;
}
