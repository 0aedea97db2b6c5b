/* The public API, as a caller of include/profileinsight/analyze.h sees it. */
#include <math.h>
#include <profileinsight/analyze.h>
#include <pthread.h>
#include <sys/stat.h>

#include "sample_trace.h"
#include "support.h"

#define OPTIONS(...)                                                                               \
    (&(struct pi_analyze_options){.size = sizeof(struct pi_analyze_options), __VA_ARGS__})

static void write_sample(const char *path, int steps, int rank, int world_size)
{
    char *trace = sample_trace(steps, rank, world_size);
    write_text_file(path, trace);
    free(trace);
}

static int write_samples(void **state)
{
    if (enter_scratch_folder(state) != 0)
        return -1;
    write_sample("job.json", 6, 0, 1);
    write_sample("ranks/0.json", 600, 0, 2);
    write_sample("ranks/1.json", 600, 1, 2);
    write_text_file("ranks/2.json", "no profile");
    return 0;
}

static struct pi_report *analyze(const char *path, const struct pi_analyze_options *options)
{
    struct pi_report *report;
    assert_no_error(pi_analyze(&path, 1, options, &report));
    return report;
}

static struct pi_error *refusal(const char *path, const struct pi_analyze_options *options)
{
    struct pi_report *report = (struct pi_report *)&path;
    struct pi_error *error = pi_analyze(&path, 1, options, &report);
    assert_null(report);
    return error;
}

static char *render(const struct pi_report *report, enum pi_format format)
{
    struct buffer text;
    assert_no_error(pi_report_write(report, format, buffer_open(&text)));
    return buffer_close(&text);
}

TEST(gives_the_true_figures_of_a_known_job)
{
    struct pi_report *report = analyze("job.json", OPTIONS(.steps = "1-4"));
    assert_string_equal(pi_bound_name(pi_report_bound(report)), "input");
    assert_int_equal(pi_report_steps(report)->count, 4);
    assert_int_equal(pi_report_steps(report)->median_ns, SAMPLE_STEP_NS);
    const struct pi_device *device = pi_report_device(report, 0);
    assert_string_equal(device->name, "Test GPU");
    assert_int_equal(device->budget->window_ns, 4 * SAMPLE_STEP_NS);
    assert_int_equal(device->budget->compute_ns, 4 * SAMPLE_KERNEL_NS);
    int64_t idle_ns = 0;
    for (enum pi_cause cause = 0; pi_cause_name(cause); cause++)
        idle_ns += pi_device_idle_ns(device, cause);
    assert_int_equal(idle_ns, 4 * (SAMPLE_STEP_NS - SAMPLE_KERNEL_NS));
    const struct pi_idle_site *site = pi_device_idle_site(device, 0);
    assert_int_equal(site->cause, PI_CAUSE_INPUT);
    assert_string_equal(site->place->file, "train.py");
    assert_int_equal(site->place->line, 12);
    assert_null(pi_device_idle_site(device, SIZE_MAX));
    assert_null(pi_report_device(report, 1));
    pi_report_destroy(report);
}

TEST(a_finding_gives_its_saving_place_evidence_and_fix)
{
    struct pi_report *report = analyze("job.json", NULL);
    const struct pi_finding *finding = pi_report_finding(report, 0);
    require(finding && finding->saving && finding->place);
    assert_string_equal(finding->id, "input-pipeline");
    /* Loading takes 6 ms of 10. */
    assert_in_range((int)(1000 * finding->saving->expected), 500, 600);
    assert_true(finding->saving->low <= finding->saving->expected &&
                finding->saving->expected <= finding->saving->high);
    assert_non_null(finding->title);
    assert_contains("high medium low", finding->confidence);
    assert_null(finding->rank);
    assert_string_equal(finding->place->file, "train.py");
    assert_int_equal(finding->place->line, 12);
    assert_contains(finding->evidence[0], "6.00 ms");
    assert_contains(finding->fix, "num_workers");
    assert_null(pi_report_finding(report, SIZE_MAX));
    pi_report_destroy(report);
}

TEST(savings_are_shares_of_an_unprofiled_step_time)
{
    struct pi_report *report = analyze("job.json", OPTIONS(.step_time_ns = 8 * PI_MS));
    assert_int_equal(pi_report_steps(report)->mean_ns, SAMPLE_STEP_NS);
    const struct pi_finding *finding = pi_report_finding(report, 0);
    require(finding && finding->saving);
    /* At best, about the kernel's 3 ms are left of the 8. */
    assert_in_range((int)(1000 * finding->saving->high), 610, 640);
    pi_report_destroy(report);
}

TEST(peak_rates_can_be_given_or_taken_from_a_model)
{
    const struct pi_analyze_options *const cases[] = {
        NULL, OPTIONS(.gpu = "t4"), OPTIONS(.peak_tflops = 1e-5, .peak_gb_per_s = 1)};
    /* 2 x 64 x 32 x 8 FLOPs in each step of 10 ms. */
    const char *const expected[] = {"null", "0", "0.32768"};
    for (size_t i = 0; i < PI_COUNT(cases); i++) {
        struct pi_report *report = analyze("job.json", cases[i]);
        char *json = render(report, PI_FORMAT_JSON);
        char member[64];
        snprintf(member, sizeof member, "\"flop_utilisation\": %s", expected[i]);
        assert_contains(json, member);
        free(json);
        pi_report_destroy(report);
    }
}

TEST(an_error_names_the_file_the_cause_and_a_remedy)
{
    struct pi_error *error = refusal("missing.json", NULL);
    assert_string_equal(pi_error_path(error), "missing.json");
    assert_non_null(pi_error_hint(error));
    assert_error(error, PI_ERROR_IO, "cannot open");
    assert_error(refusal("ranks/2.json", NULL), PI_ERROR_FORMAT, "not a profile");
}

TEST(refuses_options_that_are_invalid_or_select_nothing)
{
    const struct pi_analyze_options *const cases[] = {
        &(struct pi_analyze_options){0},
        OPTIONS(.max_memory = 1000),
        OPTIONS(.steps = "3-1"),
        OPTIONS(.steps = "1-"),
        OPTIONS(.steps = "99999999999999999999"),
        OPTIONS(.steps = "50"),
        OPTIONS(.range = ""),
        OPTIONS(.range = "no such range"),
        OPTIONS(.rank = &(int64_t){5}),
        OPTIONS(.device = &(int64_t){5}),
        OPTIONS(.step_time_ns = -1),
        OPTIONS(.gpu = "z9000"),
        OPTIONS(.peak_tflops = -1),
        OPTIONS(.peak_tflops = NAN),
        OPTIONS(.peak_gb_per_s = INFINITY),
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_error(refusal("job.json", cases[i]), PI_ERROR_ARGUMENT, "");
    struct pi_report *report;
    assert_error(pi_analyze(NULL, 0, NULL, &report), PI_ERROR_ARGUMENT, "no profile");
}

TEST(reads_no_option_past_the_given_size)
{
    struct pi_analyze_options older = {
        .size = offsetof(struct pi_analyze_options, range), .steps = "2", .range = "no such range"};
    struct pi_report *report = analyze("job.json", &older);
    assert_int_equal(pi_report_steps(report)->count, 1);
    pi_report_destroy(report);
}

TEST(the_largest_memory_limit_sheds_nothing)
{
    struct pi_report *report =
        analyze("job.json", OPTIONS(.max_memory = UINT64_MAX, .steps = "all"));
    assert_int_equal(pi_report_steps(report)->count, 6);
    pi_report_destroy(report);
}

TEST(one_bad_file_in_a_folder_is_a_warning)
{
    struct pi_report *report = analyze("ranks", NULL);
    assert_int_equal(pi_report_device(report, 1)->rank, 1);
    const struct pi_warning *warning;
    for (size_t i = 0; (warning = pi_report_warning(report, i)); i++)
        if (strcmp(warning->id, "unreadable-file") == 0)
            break;
    require(warning);
    assert_contains(warning->message, "2.json");
    pi_report_destroy(report);
}

TEST(writes_both_formats_and_reports_a_failed_write)
{
    struct pi_report *report = analyze("job.json", NULL);
    for (enum pi_format format = PI_FORMAT_TEXT; format <= PI_FORMAT_JSON; format++) {
        char *text = render(report, format);
        assert_contains(text, "train.py");
        assert_int_equal(text[0] == '{', format == PI_FORMAT_JSON);
        assert_null(strchr(text, '\x1b'));
        free(text);
    }
    FILE *read_only = fopen("job.json", "r");
    require(read_only);
    assert_error(pi_report_write(report, PI_FORMAT_JSON, read_only), PI_ERROR_IO, "cannot write");
    assert_error(pi_report_write(report, PI_FORMAT_JSON + 9, read_only), PI_ERROR_ARGUMENT,
                 "format");
    fclose(read_only);
    pi_report_destroy(report);
}

/* Unguarded, so that ThreadSanitizer sees any two calls at once. */
struct progress {
    size_t calls;
    uint64_t done;
    uint64_t total;
    bool went_astray;
};

static void note_progress(void *context, uint64_t done, uint64_t total)
{
    struct progress *progress = context;
    progress->went_astray |= done < progress->done || done > total;
    progress->calls++;
    progress->done = done;
    progress->total = total;
}

TEST(progress_rises_to_the_size_of_the_files)
{
    const char *paths[] = {"ranks/0.json", "ranks/1.json"};
    struct stat status[2];
    require(stat(paths[0], &status[0]) == 0 && stat(paths[1], &status[1]) == 0);
    struct progress progress = {0};
    struct pi_report *report;
    assert_no_error(pi_analyze(
        paths, 2, OPTIONS(.progress = note_progress, .progress_context = &progress, .threads = 4),
        &report));
    assert_true(progress.calls > 2);
    assert_false(progress.went_astray);
    assert_int_equal(progress.total, status[0].st_size + status[1].st_size);
    assert_int_equal(progress.done, progress.total);
    pi_report_destroy(report);
}

/* cmocka's assertions are for the main thread only. */
struct call {
    pthread_t thread;
    size_t threads;
    const struct pi_report *shared;
    struct buffer own_json;
    struct buffer shared_json;
    struct pi_error *error;
};

static void *run_call(void *context)
{
    struct call *call = context;
    struct pi_report *report;
    call->error =
        pi_analyze(&(const char *){"ranks"}, 1, OPTIONS(.threads = call->threads), &report);
    if (!call->error)
        call->error = pi_report_write(report, PI_FORMAT_JSON, call->own_json.stream);
    if (!call->error)
        call->error = pi_report_write(call->shared, PI_FORMAT_JSON, call->shared_json.stream);
    pi_report_destroy(report);
    return NULL;
}

TEST(parallel_calls_on_any_number_of_threads_agree)
{
    struct pi_report *report = analyze("ranks", OPTIONS(.threads = 1));
    char *expected = render(report, PI_FORMAT_JSON);
    struct call calls[3];
    for (size_t i = 0; i < PI_COUNT(calls); i++) {
        calls[i] = (struct call){.threads = 2 + 3 * i, .shared = report};
        buffer_open(&calls[i].own_json);
        buffer_open(&calls[i].shared_json);
        require(pthread_create(&calls[i].thread, NULL, run_call, &calls[i]) == 0);
    }
    for (size_t i = 0; i < PI_COUNT(calls); i++)
        pthread_join(calls[i].thread, NULL);
    for (size_t i = 0; i < PI_COUNT(calls); i++) {
        assert_no_error(calls[i].error);
        assert_string_equal(buffer_close(&calls[i].own_json), expected);
        assert_string_equal(buffer_close(&calls[i].shared_json), expected);
        free(calls[i].own_json.bytes);
        free(calls[i].shared_json.bytes);
    }
    free(expected);
    pi_report_destroy(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_true_figures_of_a_known_job),
        cmocka_unit_test(a_finding_gives_its_saving_place_evidence_and_fix),
        cmocka_unit_test(savings_are_shares_of_an_unprofiled_step_time),
        cmocka_unit_test(peak_rates_can_be_given_or_taken_from_a_model),
        cmocka_unit_test(an_error_names_the_file_the_cause_and_a_remedy),
        cmocka_unit_test(refuses_options_that_are_invalid_or_select_nothing),
        cmocka_unit_test(reads_no_option_past_the_given_size),
        cmocka_unit_test(the_largest_memory_limit_sheds_nothing),
        cmocka_unit_test(one_bad_file_in_a_folder_is_a_warning),
        cmocka_unit_test(writes_both_formats_and_reports_a_failed_write),
        cmocka_unit_test(progress_rises_to_the_size_of_the_files),
        cmocka_unit_test(parallel_calls_on_any_number_of_threads_agree),
    };
    return cmocka_run_group_tests(tests, write_samples, leave_scratch_folder);
}
