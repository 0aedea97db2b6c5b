/* `roofline` for the CPU: its ceilings, and the toolkit's regions under them. */
#include "report/ceilings.h"

#include "ceilings/kernels.h"
#include "cli/results.h"

#define USUAL_SECONDS 3
#define MOST_SECONDS 3600
#define TEXT_ROWS 25

/* The choices of the last two are in the order of pi_level_names and enum pi_float_type. */
const struct pi_option pi_ceiling_options[] = {
    {"measure", NULL, "measure this machine's CPU: its caches, memory and arithmetic"},
    {"seconds", "N", "measure for this long (default: 3)"},
    {"kernels", PI_KERNEL_SET_NAMES, "measure with these instructions (default: the widest)"},
    {"save", "FILE", "also write the ceilings to this file"},
    {"ceilings", "FILE", "take the ceilings from this file"},
    {"call-threads", "N", "so many threads work for each call of a region"},
    {"level", "L1|L2|L3|L4|memory", "where the regions' declared bytes come from"},
    {"precision", "fp64|fp32", "of operations that were counted without one (default: fp64)"},
    {0},
};

bool pi_wants_ceilings(const struct pi_arguments *arguments)
{
    for (const struct pi_option *option = pi_ceiling_options; option->name; option++)
        if (pi_option_value(arguments, option->name))
            return true;
    return pi_holds_results(arguments->paths, arguments->path_count, true);
}

static struct pi_error *check_options(const struct pi_arguments *arguments)
{
    bool is_saved = pi_option_value(arguments, "ceilings");
    for (size_t i = 0; i < arguments->use_count; i++) {
        const char *name = arguments->uses[i].name;
        const char *fault = NULL;
        if (pi_matches(name, "^operator$|^steps$|^device$|^step-time$|^gpu$|^peak-"))
            fault = "is for a GPU's profile, and not for the CPU's ceilings";
        else if (is_saved && pi_matches(name, "^measure$|^seconds$|^kernels$|^threads$"))
            fault = "is for measuring, which --ceilings takes the place of";
        else if (arguments->path_count == 0 &&
                 pi_matches(name, "^call-threads$|^level$|^precision$|^range$|^rank$|^run$|^sort$|"
                                  "^reverse$|^top$"))
            fault = "needs the toolkit's results as PATH";
        if (fault)
            return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s %s", name, fault);
    }
    return NULL;
}

static struct pi_error *measure(const struct pi_arguments *arguments, struct pi_ceilings *ceilings)
{
    struct pi_ceiling_options options = {.kernels = pi_option_value(arguments, "kernels")};
    int64_t threads = 0;
    options.duration_ns = USUAL_SECONDS * PI_SECOND;
    const char *size = pi_option_value(arguments, "max-memory");
    struct pi_error *error = size ? pi_parse_size(size, &options.max_memory) : NULL;
    error = error ? error : pi_option_number(arguments, "threads", 1, &threads);
    error = error ? error : pi_option_duration(arguments, "seconds", 0, &options.duration_ns);
    if (!error && options.duration_ns > MOST_SECONDS * PI_SECOND)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--seconds takes at most %d", MOST_SECONDS);
    if (error)
        return error;
    options.threads = (size_t)threads;
    return pi_measure_ceilings(options, ceilings);
}

static struct pi_error *read_saved(const char *path, struct pi_ceilings *ceilings)
{
    struct pi_source *source = NULL;
    struct pi_error *error = pi_source_open(path, &source);
    error = error ? error : pi_read_ceilings(source, ceilings);
    pi_source_close(source);
    return pi_error_in_file(error, path);
}

static struct pi_error *find_ceilings(const struct pi_arguments *arguments,
                                      struct pi_ceilings *ceilings)
{
    const char *saved = pi_option_value(arguments, "ceilings");
    const char *path = pi_option_value(arguments, "save");
    struct pi_output_file file;
    struct pi_error *error = path ? pi_output_open(&file, path, arguments) : NULL;
    if (error)
        return error;
    error = saved ? read_saved(saved, ceilings) : measure(arguments, ceilings);
    if (path && !error) {
        struct pi_json_writer json = {.stream = file.stream};
        pi_json_open(&json, NULL, '{');
        pi_put_ceilings(&json, ceilings);
        pi_json_close(&json, '}');
    }
    return path ? pi_output_close(&file, error) : error;
}

static struct pi_error *place_and_print(const struct pi_arguments *arguments,
                                        struct pi_forest *forest, struct pi_table_view table)
{
    int64_t rank = -1;
    int64_t threads = 0;
    size_t level = pi_option_choice(arguments, "level");
    struct pi_ceilings ceilings = {0};
    struct pi_error *error = pi_option_number(arguments, "rank", 0, &rank);
    error = error ? error : pi_option_number(arguments, "call-threads", 1, &threads);
    error = error ? error : find_ceilings(arguments, &ceilings);
    if (error)
        return error;
    struct pi_placement_choices choices = {
        .counts = {(enum pi_float_type)pi_option_choice(arguments, "precision"),
                   pi_option_value(arguments, "range"), rank >= 0 ? &rank : NULL},
        .level = pi_option_value(arguments, "level") ? &level : NULL,
        .threads = (size_t)threads};
    struct pi_placement placement;
    struct pi_roofline_view view = {&ceilings, forest,
                                    arguments->path_count > 0 ? &placement : NULL,
                                    pi_option_choice(arguments, "sort"), table};
    pi_warn_of_ceilings(&ceilings, forest);
    error = pi_place_regions(forest, &ceilings, choices, &placement);
    error = error ? error : pi_error_unless_allocated(pi_render_ceilings(&view, stdout));
    if (!error && table.format != PI_FORMAT_JSON)
        pi_print_forest_warnings(arguments, forest, "");
    free(placement.regions.items);
    return error;
}

struct pi_error *pi_show_ceilings(const struct pi_arguments *arguments)
{
    struct pi_table_view table;
    struct pi_forest *forest = NULL;
    struct pi_error *error = check_options(arguments);
    error = error ? error : pi_choose_table_view(arguments, TEXT_ROWS, &table);
    if (error)
        return error;
    /* Other ranks share the machine, so they are read even with --rank. */
    if (arguments->path_count > 0)
        error = pi_load_whole_results(arguments, &forest);
    else
        error = pi_error_unless_allocated((forest = pi_forest_create()));
    error = error ? error : place_and_print(arguments, forest, table);
    pi_forest_destroy(forest);
    return error;
}
