/* Components for all regions, for one call, and by the machine's offer. Run it with, for example,
 * PROFILEINSIGHT_REGION_COMPONENTS='sum=cycles,PAPI_FP_OPS' to add more without building again. */
#include <profileinsight/measure.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTES (32 << 20)

/* Hardware counters are missing on most virtual machines. */
static const char *choose_counter(void)
{
    const char *reason = pi_component_why_unavailable(pi_component_find("instructions"));
    if (reason)
        printf("No instructions are counted: %s\n", reason);
    return reason ? "minor_faults" : "minor_faults,instructions";
}

int main(void)
{
    struct pi_error *error = pi_components_select("cpu,memory_growth");
    if (error)
        fprintf(stderr, "%s\n", pi_error_message(error));
    pi_error_destroy(error);
    unsigned char *bytes = malloc(BYTES);
    FILE *sink = bytes ? fopen("/dev/null", "w") : NULL;
    if (!sink) {
        perror("components");
        free(bytes);
        return 1;
    }

    pi_region_begin_with("fill", choose_counter());
    memset(bytes, 1, BYTES);
    pi_region_end("fill");

    pi_region_begin("sum");
    unsigned long sum = 0;
    for (size_t i = 0; i < BYTES; i += 64)
        sum += bytes[i];
    pi_region_end("sum");

    pi_region_begin_with("save", "written");
    fwrite(bytes, 1, BYTES, sink);
    fclose(sink);
    pi_region_end("save");

    printf("%lu\n", sum);
    free(bytes);
    return 0;
}
