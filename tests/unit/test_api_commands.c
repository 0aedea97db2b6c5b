/* The tables, pages, comparisons and predictions of include/profileinsight/analyze.h. */
#include <math.h>
#include <profileinsight/analyze.h>
#include <pthread.h>
#include <unistd.h>

#include "sample_trace.h"
#include "support.h"

static int write_samples(void **state)
{
    if (enter_scratch_folder(state) != 0)
        return -1;
    char *trace = sample_trace(6, 0, 1);
    write_text_file("job.json", trace);
    write_text_file("passing.json", trace);
    free(trace);
    return 0;
}

static struct pi_report *analyze(const char *path, uint64_t keep)
{
    struct pi_analyze_options options = {.size = sizeof options, .steps = "1-4", .keep = keep};
    struct pi_report *report;
    assert_no_error(pi_analyze(&path, 1, &options, &report));
    return report;
}

static void *page_of(void *report)
{
    struct buffer page;
    struct pi_error *error = pi_report_write(report, PI_FORMAT_HTML, buffer_open(&page));
    if (error)
        abort();
    return buffer_close(&page);
}

static struct pi_error *table_error(const struct pi_report *report, const char *table,
                                    const char *name, const char *value)
{
    return pi_report_write_table(report, table, &(struct pi_parameter){name, value}, name != NULL,
                                 PI_FORMAT_CSV, stdout);
}

TEST(writes_a_table_with_its_commands_options)
{
    struct pi_report *report = analyze("job.json", 0);
    struct buffer csv;
    assert_no_error(pi_report_write_table(report, "kernels", &(struct pi_parameter){"by", "class"},
                                          1, PI_FORMAT_CSV, buffer_open(&csv)));
    assert_string_equal(buffer_close(&csv), "total_ns,share,count,mean_ns,max_ns,class\n"
                                            "12000000,1.000000,4,3000000,3000000,gemm\n");
    free(csv.bytes);
    pi_report_destroy(report);
}

TEST(refuses_a_table_that_it_cannot_give)
{
    struct pi_report *report = analyze("job.json", 0);
    assert_error(table_error(report, "colonels", NULL, NULL), PI_ERROR_ARGUMENT, "no table");
    assert_error(table_error(report, "steps", "by", "class"), PI_ERROR_ARGUMENT, "no option 'by'");
    assert_error(table_error(report, "kernels", "by", "hue"), PI_ERROR_ARGUMENT, "not 'hue'");
    assert_error(table_error(report, "kernels", "by", NULL), PI_ERROR_ARGUMENT, "needs a value");
    assert_error(table_error(report, "ranks", "collectives", "no"), PI_ERROR_ARGUMENT, "no value");
    assert_error(table_error(report, "memory", NULL, NULL), PI_ERROR_ARGUMENT, "memory events");
    assert_error(pi_report_write_table(report, "steps", NULL, 0, PI_FORMAT_HTML, stdout),
                 PI_ERROR_ARGUMENT, "as HTML");
    assert_error(pi_report_write(report, PI_FORMAT_HTML, stdout), PI_ERROR_ARGUMENT, "not kept");
    pi_report_destroy(report);
}

TEST(ignores_what_lies_past_the_size_of_the_options)
{
    struct pi_analyze_options options = {.size = offsetof(struct pi_analyze_options, keep),
                                         .keep = PI_KEEP_PAGE};
    struct pi_report *report;
    assert_no_error(pi_analyze((const char *[]){"job.json"}, 1, &options, &report));
    assert_error(pi_report_write(report, PI_FORMAT_HTML, stdout), PI_ERROR_ARGUMENT, "not kept");
    pi_report_destroy(report);
}

TEST(writes_one_page_from_any_threads_after_the_options_are_gone)
{
    char *range = strdup("ProfilerStep");
    struct pi_analyze_options options = {
        .size = sizeof options, .range = range, .device = &(int64_t){0}, .keep = PI_KEEP_PAGE};
    struct pi_report *report;
    assert_no_error(pi_analyze((const char *[]){"job.json"}, 1, &options, &report));
    free(range);
    pthread_t thread;
    require(pthread_create(&thread, NULL, page_of, report) == 0);
    void *pages[2] = {page_of(report)};
    pthread_join(thread, &pages[1]);
    assert_string_equal(pages[0], pages[1]);
    assert_contains(pages[0], "\"timelines\":[{");
    free(pages[0]);
    free(pages[1]);
    pi_report_destroy(report);
}

TEST(says_in_the_page_that_a_file_is_gone)
{
    struct pi_report *report = analyze("passing.json", PI_KEEP_PAGE);
    require(unlink("passing.json") == 0);
    char *page = page_of(report);
    assert_contains(page, "The timeline of rank 0 is missing");
    free(page);
    pi_report_destroy(report);
}

TEST(compares_a_report_with_itself_in_every_format)
{
    struct pi_report *report = analyze("job.json", PI_KEEP_PAGE);
    struct pi_comparison *comparison;
    assert_no_error(pi_diff(report, report, &comparison));
    assert_true(pi_comparison_change(comparison) == 0);
    assert_false(pi_comparison_is_slower(comparison, 0));
    for (enum pi_format format = 0; format <= PI_FORMAT_MARKDOWN; format++) {
        struct buffer text;
        struct pi_error *error = pi_comparison_write(comparison, format, buffer_open(&text));
        assert_int_equal(*buffer_close(&text) == '\0', format == PI_FORMAT_CSV);
        assert_int_equal(error != NULL, format == PI_FORMAT_CSV);
        pi_error_destroy(error);
        free(text.bytes);
    }
    pi_comparison_destroy(comparison);
    pi_report_destroy(report);
}

static struct pi_error *whatif(const char *name, const char *value, struct pi_prediction **out)
{
    return pi_whatif((const char *[]){"job.json"}, 1, NULL, &(struct pi_parameter){name, value},
                     name != NULL, out);
}

TEST(prices_a_change)
{
    struct pi_prediction *prediction;
    assert_no_error(whatif("class", "gemm=0.1", &prediction));
    assert_null(prediction->withheld);
    assert_true(fabs((double)prediction->step_ns / SAMPLE_STEP_NS - 1) < 0.05);
    /* The kernel now sets the pace. */
    assert_true(fabs((double)prediction->predicted_ns / (10 * SAMPLE_KERNEL_NS) - 1) < 0.1);
    assert_true(prediction->saving->expected < -1);
    pi_prediction_destroy(prediction);
}

TEST(refuses_a_change_that_it_cannot_price)
{
    struct pi_prediction *prediction;
    assert_error(whatif(NULL, NULL, &prediction), PI_ERROR_ARGUMENT, "needs a change");
    assert_error(whatif("luck", "2", &prediction), PI_ERROR_ARGUMENT, "no change 'luck'");
    assert_error(whatif("host", NULL, &prediction), PI_ERROR_ARGUMENT, "needs a value");
    assert_error(whatif("host", "1,500", &prediction), PI_ERROR_ARGUMENT, "not '1,500'");
    assert_error(whatif("kernel", "absent=2", &prediction), PI_ERROR_ARGUMENT, "to nothing");
    assert_null(prediction);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_a_table_with_its_commands_options),
        cmocka_unit_test(refuses_a_table_that_it_cannot_give),
        cmocka_unit_test(ignores_what_lies_past_the_size_of_the_options),
        cmocka_unit_test(writes_one_page_from_any_threads_after_the_options_are_gone),
        cmocka_unit_test(says_in_the_page_that_a_file_is_gone),
        cmocka_unit_test(compares_a_report_with_itself_in_every_format),
        cmocka_unit_test(prices_a_change),
        cmocka_unit_test(refuses_a_change_that_it_cannot_price),
    };
    return cmocka_run_group_tests(tests, write_samples, leave_scratch_folder);
}
