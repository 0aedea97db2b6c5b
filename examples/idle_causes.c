/* Prints a job's verdict and the three costliest causes of each GPU's idle time. */
#include <inttypes.h>
#include <profileinsight/analyze.h>

int main(int argc, char **argv)
{
    struct pi_report *report;
    struct pi_error *error =
        pi_analyze((const char *const *)argv + 1, (size_t)argc - 1, NULL, &report);
    if (error) {
        fprintf(stderr, "%s\n", pi_error_message(error));
        pi_error_destroy(error);
        return 1;
    }
    puts(pi_report_summary(report));
    const struct pi_device *device;
    for (size_t i = 0; (device = pi_report_device(report, i)); i++) {
        printf("rank %" PRId64 ", GPU %" PRId64 "\n", device->rank, device->id);
        const struct pi_idle_site *site;
        for (size_t k = 0; k < 3 && (site = pi_device_idle_site(device, k)); k++)
            printf("  %-9s %8.1f ms at %s:%" PRId64 "\n", pi_cause_name(site->cause),
                   (double)site->ns / 1e6, site->place->file ? site->place->file : "?",
                   site->place->line);
    }
    pi_report_destroy(report);
    return 0;
}
