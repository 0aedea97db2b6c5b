#include "cli/results.h"
#include "report/comparison.h"
#include "report/screen.h"

static const struct pi_option options[] = {
    {"fail-above", "PERCENT", "exit 1 if the second is slower by more, beyond noise"},
    {"component", "NAME", "of two call trees, what to compare (default: wall time)"},
    {"markdown", NULL, "print Markdown, as for a pull request"},
    {"json", NULL, "print JSON"},
    {0},
};

static bool print(const struct pi_arguments *arguments, const struct pi_comparison *comparison)
{
    if (pi_option_value(arguments, "json"))
        return pi_render_comparison_json(comparison, stdout);
    bool succeeded =
        pi_option_value(arguments, "markdown")
            ? pi_render_comparison_markdown(comparison, stdout)
            : pi_render_comparison_text(comparison, pi_choose_style(arguments, stdout), stdout);
    fflush(stdout);
    for (size_t side = 0; side < 2; side++) {
        const struct pi_warning *warning;
        for (size_t i = 0; (warning = pi_report_warning(comparison->reports[side], i)); i++) {
            struct pi_line line = {0};
            pi_line_add(&line, "%s: %s", side == 0 ? "Before" : "After", warning->message);
            pi_write_warning(stderr, pi_choose_style(arguments, stderr), line.text);
        }
    }
    return succeeded;
}

static struct pi_error *compare(const struct pi_arguments *arguments, const struct pi_subject *runs,
                                double limit, struct pi_output_file *page)
{
    struct pi_comparison comparison;
    struct pi_error *error =
        pi_compare_reports(runs[0].details->report, runs[1].details->report, &comparison);
    error = error ? error : pi_error_unless_allocated(print(arguments, &comparison));
    error = pi_html_finish(page, arguments, runs, &comparison, error);
    if (!error && limit >= 0 && 100 * pi_comparison_change(&comparison) > limit) {
        *arguments->gate_failed = pi_comparison_is_slower(&comparison, limit / 100);
        fprintf(stderr,
                *arguments->gate_failed ? "profileinsight: slower by more than %g%%\n"
                                        : "profileinsight: slower by more than %g%%, but within "
                                          "the noise: profile more steps\n",
                limit);
    }
    pi_comparison_deinit(&comparison);
    return error;
}

/* Of folders that hold both, the timelines are compared unless a component is named. */
static bool compares_results(const struct pi_arguments *arguments)
{
    return pi_option_value(arguments, "component") ||
           pi_holds_results(&arguments->paths[0], 1, true) ||
           pi_holds_results(&arguments->paths[1], 1, true);
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    if (arguments->path_count != 2)
        return pi_error_create(PI_ERROR_ARGUMENT,
                               arguments->path_count > 2
                                   ? "put a run's ranks in one folder"
                                   : "profileinsight diff before.json after.json",
                               "diff takes two paths: before and after");
    if (pi_option_value(arguments, "json") && pi_option_value(arguments, "markdown"))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "give --json or --markdown, not both");
    double limit = -1;
    struct pi_error *error = pi_option_real(arguments, "fail-above", "%", &limit);
    struct pi_output_file page;
    error = error ? error : pi_html_begin(&page, arguments);
    if (error)
        return error;
    if (compares_results(arguments))
        return pi_diff_results(arguments, limit, &page);
    struct pi_subject runs[2] = {{0}};
    for (size_t side = 0; side < 2 && !error; side++) {
        struct pi_arguments one = *arguments;
        one.paths += side;
        one.path_count = 1;
        error = pi_subject_open(&runs[side], &one, page.stream != NULL);
    }
    error = error ? pi_html_finish(&page, arguments, runs, NULL, error)
                  : compare(arguments, runs, limit, &page);
    pi_subject_close(&runs[0]);
    pi_subject_close(&runs[1]);
    return error;
}

const struct pi_command pi_command_diff = {
    .name = "diff",
    .has_gate = true,
    .purpose = "what changed between two runs, with a gate for CI",
    .examples = "  profileinsight diff before.json.gz after.json.gz\n"
                "  profileinsight diff main/ branch/ --fail-above 3% --markdown\n"
                "  profileinsight diff old-results/ new-results/ --range step\n",
    .option_lists = {options, pi_html_options, pi_profile_options},
    .run = run,
};
