#include "cli/results.h"

static const struct pi_option options[] = {
    {"findings", NULL, "show every finding in full, and nothing else"},
    {"json", NULL, "print the whole result as JSON"},
    {0},
};

static bool print(const struct pi_arguments *arguments, const struct pi_report *report)
{
    if (pi_option_value(arguments, "json"))
        return pi_render_json(report, stdout);
    if (!pi_option_value(arguments, "findings"))
        return pi_render_text(report, pi_choose_style(arguments, stdout), stdout);
    pi_render_findings(report, pi_choose_style(arguments, stdout), stdout);
    pi_print_warnings(arguments, report);
    return true;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    struct pi_output_file page;
    struct pi_error *error = pi_html_begin(&page, arguments);
    if (error)
        return error;
    if (pi_holds_results(arguments->paths, arguments->path_count, true))
        return pi_analyze_results(arguments, &page);
    struct pi_subject job;
    error = pi_subject_open(&job, arguments, page.stream != NULL);
    error = error ? error : pi_error_unless_allocated(print(arguments, job.details->report));
    error = pi_html_finish(&page, arguments, &job, NULL, error);
    pi_subject_close(&job);
    return error;
}

const struct pi_command pi_command_analyze = {
    .name = "analyze",
    .purpose = "what limits the job, what to fix, and the gain (the default)",
    .examples = "  profileinsight trace.json.gz\n"
                "  profileinsight analyze --json traces/\n"
                "  profileinsight analyze traces/ --html report.html\n",
    .option_lists = {options, pi_html_options, pi_profile_options},
    .run = run,
};
