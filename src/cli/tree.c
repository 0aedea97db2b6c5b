#include <sys/stat.h>
#include <unistd.h>

#include "base/scratch.h"
#include "cli/results.h"
#include "export/page.h"
#include "export/profile_trees.h"

#define TEXT_ROWS 50
/* Wide enough that grep finds whole names. */
#define PIPED_WIDTH 240

/* The sorts are in the order of enum pi_tree_sort. */
static const struct pi_option options[] = {
    {"component", "NAME", "what to show (default: wall time, or a profile's GPU time)"},
    {"flat", NULL, "one row for each name, wherever it is called"},
    {"depth", "N", "only the first N levels"},
    {"sort", "total|self|count|mean|max|spread|name|file",
     "the order under each parent (default: total, or self if flat)"},
    {"all-frames", NULL, "of a profile, also the Python frames of libraries"},
    {"reverse", NULL, "turn the order around"},
    {"top", "N", "only the N largest rows, with their parents among them; 0 for all"},
    {"json", NULL, "print JSON"},
    {"csv", NULL, "print CSV"},
    {0},
};

static struct pi_error *choose(const struct pi_arguments *arguments,
                               struct pi_tree_choices *choices)
{
    bool is_json = pi_option_value(arguments, "json");
    bool is_csv = pi_option_value(arguments, "csv");
    if (is_json && is_csv)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "give --json or --csv, not both");
    choices->is_flat = pi_option_value(arguments, "flat");
    if (choices->is_flat && pi_option_value(arguments, "depth"))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "give --flat or --depth, not both");
    int64_t top = is_json || is_csv ? 0 : TEXT_ROWS;
    int64_t depth = 0;
    struct pi_error *error = pi_option_number(arguments, "top", 0, &top);
    error = error ? error : pi_option_number(arguments, "depth", 1, &depth);
    choices->sort = (enum pi_tree_sort)pi_option_choice(arguments, "sort");
    choices->order = (struct pi_tree_order){.is_reversed = pi_option_value(arguments, "reverse"),
                                            .depth = (size_t)depth,
                                            .top = (size_t)top};
    return error;
}

static struct pi_error *load_paths(const struct pi_arguments *arguments, struct pi_forest **forest)
{
    if (pi_holds_results(arguments->paths, arguments->path_count, false))
        return pi_load_results(arguments, forest);
    *forest = pi_forest_create();
    struct pi_subject job;
    struct pi_error *error = pi_subject_open(&job, arguments, true);
    if (!error)
        error = *forest ? pi_add_profile_trees(*forest, job.details,
                                               !pi_option_value(arguments, "all-frames"))
                        : pi_error_no_memory();
    pi_subject_close(&job);
    return error;
}

static bool is_pipe(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

/* A pipe can be read only once, and its kind must be known first, so it is copied to a file. */
static struct pi_error *load(const struct pi_arguments *arguments, struct pi_forest **forest)
{
    if (arguments->path_count != 1 || !is_pipe(arguments->paths[0]))
        return load_paths(arguments, forest);
    struct pi_scratch scratch = {0};
    struct pi_source *source = NULL;
    struct pi_error *error = pi_source_open(arguments->paths[0], &source);
    error = error ? error : pi_scratch_create(&scratch);
    error = error ? error : pi_scratch_store(&scratch, "input", "", 0, source);
    pi_source_close(source);
    if (!error) {
        struct pi_arguments copy = *arguments;
        copy.paths = (const char *[]){pi_scratch_path(&scratch, "input")};
        copy.team = NULL;
        error = load_paths(&copy, forest);
    }
    pi_scratch_remove(&scratch);
    for (size_t i = 0; *forest && i < (*forest)->inputs.count; i++)
        (*forest)->inputs.items[i].path = arguments->paths[0];
    if (!error)
        return NULL;
    struct pi_error *renamed =
        pi_error_create(pi_error_code(error), pi_error_hint(error), "%s", pi_error_message(error));
    pi_error_destroy(error);
    return pi_error_in_file(renamed, arguments->paths[0]);
}

static bool print(const struct pi_arguments *arguments, const struct pi_tree_view *view,
                  struct pi_tree_choices choices)
{
    if (choices.is_flat && !pi_option_value(arguments, "sort") && !view->tree->component.is_level)
        choices.sort = PI_SORT_SELF;
    if (pi_option_value(arguments, "json"))
        return pi_render_tree_json(view, choices, stdout);
    struct pi_style style = pi_choose_style(arguments, stdout);
    style.width = isatty(STDOUT_FILENO) ? style.width : PIPED_WIDTH;
    bool succeeded = pi_option_value(arguments, "csv")
                         ? pi_render_tree_csv(view, choices, stdout)
                         : pi_render_tree_text(view, choices, style, stdout);
    pi_print_forest_warnings(arguments, view->forest, "");
    return succeeded;
}

static struct pi_error *show(const struct pi_arguments *arguments, const struct pi_forest *forest,
                             struct pi_tree_choices choices, FILE *page)
{
    const char *name = pi_option_value(arguments, "component");
    const struct pi_tree *tree = pi_forest_find(forest, name);
    if (!tree) {
        struct pi_line names = {0};
        for (size_t i = 0; i < forest->trees.count; i++)
            pi_line_join(&names, ", ", "%s", forest->trees.items[i].component.name);
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there is no component '%s', only %s", name,
                               names.text);
    }
    struct pi_tree_view view;
    struct pi_error *error = pi_error_unless_allocated(pi_tree_view_open(&view, forest, tree) &&
                                                       print(arguments, &view, choices));
    error = error || !page ? error : pi_write_tree_page(&view, page);
    pi_tree_view_close(&view);
    return error;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    struct pi_tree_choices choices = {0};
    struct pi_output_file page;
    struct pi_error *error = choose(arguments, &choices);
    error = error ? error : pi_html_begin(&page, arguments);
    if (error)
        return error;
    struct pi_forest *forest = NULL;
    error = load(arguments, &forest);
    error = error || !forest ? error : show(arguments, forest, choices, page.stream);
    pi_forest_destroy(forest);
    return pi_html_close(&page, arguments, error);
}

const struct pi_command pi_command_tree = {
    .name = "tree",
    .purpose = "the call tree of a profile, or of the toolkit's or timemory's results",
    .examples = "  profileinsight tree results/ --depth 3\n"
                "  profileinsight tree results/ --flat --component cpu --csv\n"
                "  profileinsight tree trace.json.gz --component host_time\n",
    .option_lists = {options, pi_html_options, pi_profile_options},
    .run = run,
};
