/* Someone else's program, which uses all three libraries at once: outside PROFILE */
#include <profileinsight/analyze.h>
#include <profileinsight/gpu.h>
#include <profileinsight/measure.h>

int main(int argc, char **argv)
{
    struct pi_report *report;
    pi_region_begin("analysing");
    struct pi_error *error =
        pi_analyze((const char *const *)argv + 1, (size_t)argc - 1, NULL, &report);
    pi_region_end("analysing");
    if (error)
        return 1;
    puts(pi_report_summary(report));
    pi_report_destroy(report);

    struct pi_gpus *gpus;
    if (pi_gpus_open(NULL, &gpus))
        return 1;
    puts("GPU library: open");
    pi_gpus_close(gpus);
    return 0;
}
