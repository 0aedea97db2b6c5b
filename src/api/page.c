/* PI_KEEP_PAGE and PI_FORMAT_HTML. */
#include "export/page.h"

#include "api/api.h"

/* Writing a page changes what its reports keep, and their other readers touch none of that. */
static pthread_mutex_t page_lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy_details(struct pi_keeper *keeper)
{
    pi_details_deinit((struct pi_details *)keeper);
    free(keeper);
}

struct pi_error *pi_analyze_for_page(const char *const *paths, size_t path_count,
                                     const struct pi_analyze_options *options,
                                     struct pi_report **out)
{
    *out = NULL;
    struct pi_details *details = malloc(sizeof *details);
    if (!details)
        return pi_error_no_memory();
    pi_details_init(details);
    details->is_frugal = true;
    struct pi_extras extras = {.wants_memory = true, .keeper = &details->keeper};
    struct pi_error *error = pi_analyze_with(paths, path_count, options, &extras, &details->report);
    struct pi_report *report = details->report;
    if (error) {
        destroy_details(&details->keeper);
        return error;
    }
    report->keeper = &details->keeper;
    report->destroy_keeper = destroy_details;
    /* The caller's text need not outlive the call. */
    const char **range = &details->keeper.selection.range;
    *range = *range ? pi_report_format(report, "%s", *range) : NULL;
    if (report->is_out_of_memory) {
        pi_report_destroy(report);
        return pi_error_no_memory();
    }
    *out = report;
    return NULL;
}

struct pi_error *pi_write_kept_page(const struct pi_report *const *reports,
                                    const struct pi_comparison *comparison, FILE *stream)
{
    size_t count = comparison ? 2 : 1;
    struct pi_subject runs[2] = {{0}};
    for (size_t i = 0; i < count; i++)
        if (!(runs[i].details = (struct pi_details *)reports[i]->keeper))
            return pi_error_create(PI_ERROR_ARGUMENT, "analyse with PI_KEEP_PAGE",
                                   "the report has not kept what its page needs");
    pthread_mutex_lock(&page_lock);
    bool succeeded = true;
    for (size_t i = 0; i < count; i++)
        succeeded = succeeded && pi_subject_tabulate(&runs[i]);
    struct pi_error *error =
        succeeded ? pi_write_page(runs, comparison, stream) : pi_error_no_memory();
    pthread_mutex_unlock(&page_lock);
    for (size_t i = 0; i < count; i++)
        pi_subject_free_tables(&runs[i]);
    return error ? error : pi_finish_output(stream);
}
