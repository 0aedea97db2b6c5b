#include "cli/results.h"

#include "export/page.h"
#include "report/tree_comparison.h"

#define ANALYSIS_ROWS 30

static struct pi_error *refuse_timeline_options(const struct pi_arguments *arguments)
{
    static const char *const names[] = {"steps",       "device",         "step-time", "gpu",
                                        "peak-tflops", "peak-bandwidth", "findings"};
    for (size_t i = 0; i < PI_COUNT(names); i++)
        if (pi_option_value(arguments, names[i]))
            return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                                   "--%s needs a timeline, which a call tree lacks", names[i]);
    return NULL;
}

struct pi_error *pi_load_whole_results(const struct pi_arguments *arguments, struct pi_forest **out)
{
    *out = pi_forest_create();
    int64_t run = 0;
    struct pi_forest_options options = {0};
    struct pi_error *error = *out ? refuse_timeline_options(arguments) : pi_error_no_memory();
    const char *size = pi_option_value(arguments, "max-memory");
    error = error || !size ? error : pi_parse_size(size, &options.max_memory);
    error = error ? error : pi_option_number(arguments, "run", 1, &run);
    options.run = (size_t)run;
    return error ? error : pi_forest_load(*out, arguments->paths, arguments->path_count, options);
}

struct pi_error *pi_load_results(const struct pi_arguments *arguments, struct pi_forest **out)
{
    *out = NULL;
    int64_t rank = -1;
    struct pi_error *error = pi_option_number(arguments, "rank", 0, &rank);
    error = error ? error : pi_load_whole_results(arguments, out);
    struct pi_tree_cut cut = {pi_option_value(arguments, "range"), rank >= 0 ? &rank : NULL, false};
    return error || (!cut.range && !cut.rank) ? error : pi_forest_cut(*out, cut);
}

void pi_print_forest_warnings(const struct pi_arguments *arguments, const struct pi_forest *forest,
                              const char *lead)
{
    fflush(stdout);
    for (size_t i = 0; i < forest->warnings.count; i++) {
        struct pi_line line = {0};
        pi_line_add(&line, "%s%s", lead, forest->warnings.items[i].message);
        pi_write_warning(stderr, pi_choose_style(arguments, stderr), line.text);
    }
}

static bool print_analysis(const struct pi_arguments *arguments, const struct pi_tree_view *view)
{
    if (pi_option_value(arguments, "json"))
        return pi_render_tree_analysis(view, stdout);
    bool succeeded = pi_render_tree_text(view, (struct pi_tree_choices){.order.top = ANALYSIS_ROWS},
                                         pi_choose_style(arguments, stdout), stdout);
    puts("\n" PI_NO_VERDICT "\n`profileinsight tree` has more views of it.");
    pi_print_forest_warnings(arguments, view->forest, "");
    return succeeded;
}

struct pi_error *pi_analyze_results(const struct pi_arguments *arguments,
                                    struct pi_output_file *page)
{
    struct pi_forest *forest;
    struct pi_tree_view view = {0};
    struct pi_error *error = pi_load_results(arguments, &forest);
    if (!error)
        error = pi_error_unless_allocated(
            pi_tree_view_open(&view, forest, pi_forest_find(forest, NULL)) &&
            print_analysis(arguments, &view));
    if (!error && page->stream)
        error = pi_write_tree_page(&view, page->stream);
    pi_tree_view_close(&view);
    pi_forest_destroy(forest);
    return pi_html_close(page, arguments, error);
}

static bool print_comparison(const struct pi_arguments *arguments,
                             const struct pi_tree_comparison *comparison)
{
    if (pi_option_value(arguments, "json"))
        return pi_render_tree_comparison_json(comparison, stdout);
    struct pi_style style = pi_choose_style(arguments, stdout);
    bool succeeded = pi_render_tree_comparison(
        comparison, pi_option_value(arguments, "markdown") ? NULL : &style, stdout);
    pi_print_forest_warnings(arguments, comparison->forests[0], "Before: ");
    pi_print_forest_warnings(arguments, comparison->forests[1], "After: ");
    return succeeded;
}

/* What cannot be shown to pass, fails. */
static bool fails_gate(const struct pi_tree_comparison *comparison, double limit)
{
    const struct pi_region_shift *whole = pi_whole_shift(comparison);
    double change = pi_shift_change(whole);
    fflush(stdout);
    if (isnan(change) || pi_compares_parts(comparison)) {
        fprintf(stderr, "profileinsight: the gate fails, since %s: try --range NAME\n",
                isnan(change) ? "a total is not known" : "a result is incomplete");
        return true;
    }
    if (100 * change <= limit)
        return false;
    bool fails = isnan(whole->noise) || pi_is_beyond_noise(whole);
    fprintf(stderr, "profileinsight: %s by more than %g%%%s\n",
            strcmp(comparison->both.component.unit, PI_UNIT_NS) == 0 ? "slower" : "higher", limit,
            fails ? "" : ", but within the noise: measure more calls");
    return fails;
}

static struct pi_error *compare(const struct pi_arguments *arguments,
                                struct pi_forest *const forests[2], double limit, FILE *page)
{
    struct pi_tree_comparison comparison;
    struct pi_error *error = pi_compare_trees(forests, pi_option_value(arguments, "component"),
                                              pi_option_value(arguments, "range"), &comparison);
    error = error ? error : pi_error_unless_allocated(print_comparison(arguments, &comparison));
    error = error || !page ? error : pi_write_tree_comparison_page(&comparison, page);
    if (!error && limit >= 0)
        *arguments->gate_failed = fails_gate(&comparison, limit);
    pi_tree_comparison_deinit(&comparison);
    return error;
}

struct pi_error *pi_diff_results(const struct pi_arguments *arguments, double limit,
                                 struct pi_output_file *page)
{
    struct pi_forest *forests[2] = {NULL, NULL};
    struct pi_error *error = NULL;
    for (size_t side = 0; side < 2 && !error; side++) {
        struct pi_arguments one = *arguments;
        one.paths += side;
        one.path_count = 1;
        error = pi_error_in_file(pi_load_results(&one, &forests[side]), one.paths[0]);
    }
    error = error ? error : compare(arguments, forests, limit, page->stream);
    pi_forest_destroy(forests[0]);
    pi_forest_destroy(forests[1]);
    return pi_html_close(page, arguments, error);
}
