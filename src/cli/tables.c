/* The commands that print one of a report's tables. */
#include "report/tables/tables.h"

#include <unistd.h>

#include "cli/cli.h"

const struct pi_option pi_table_options[] = {
    {"reverse", NULL, "turn the order around"},
    {"top", "N", "only the first N rows; 0 for all"},
    {"json", NULL, "print JSON"},
    {"csv", NULL, "print CSV"},
    {0},
};

struct pi_error *pi_choose_table_view(const struct pi_arguments *arguments, int64_t text_rows,
                                      struct pi_table_view *view)
{
    bool is_json = pi_option_value(arguments, "json");
    bool is_csv = pi_option_value(arguments, "csv");
    int64_t top = is_json || is_csv ? 0 : text_rows;
    struct pi_error *error = is_json && is_csv ? pi_error_create(PI_ERROR_ARGUMENT, NULL,
                                                                 "give --json or --csv, not both")
                                               : pi_option_number(arguments, "top", 0, &top);
    *view = (struct pi_table_view){.format = is_json  ? PI_FORMAT_JSON
                                             : is_csv ? PI_FORMAT_CSV
                                                      : PI_FORMAT_TEXT,
                                   .style = pi_choose_style(arguments, stdout),
                                   .is_for_terminal = isatty(STDOUT_FILENO),
                                   .is_reversed = pi_option_value(arguments, "reverse"),
                                   .top = (size_t)top};
    return error;
}

static struct pi_error *run(const struct pi_table_kind *kind, int64_t text_rows,
                            const struct pi_arguments *arguments)
{
    struct pi_table_view view;
    struct pi_report *report = NULL;
    struct pi_error *error = pi_choose_table_view(arguments, text_rows, &view);
    error = error ? error : pi_analyze_arguments(arguments, &kind->extras, &report);
    if (error)
        return error;
    /* A command lists its table's options first. */
    bool succeeded = pi_render_table(kind, arguments->values, report, &view, stdout);
    if (succeeded && view.format != PI_FORMAT_JSON)
        pi_print_warnings(arguments, report);
    pi_report_destroy(report);
    return pi_error_unless_allocated(succeeded);
}

static struct pi_error *run_kernels(const struct pi_arguments *arguments)
{
    return run(&pi_kernels_table, 25, arguments);
}

const struct pi_command pi_command_kernels = {
    .name = "kernels",
    .purpose = "GPU time by kernel, class, operator, shape, module or source line",
    .examples = "  profileinsight kernels trace.json.gz --by operator\n"
                "  profileinsight kernels trace.json.gz --class gemm --by shape --csv\n",
    .option_lists = {pi_kernels_table_options, pi_table_options, pi_profile_options},
    .run = run_kernels,
};

static struct pi_error *run_steps(const struct pi_arguments *arguments)
{
    return run(&pi_steps_table, 0, arguments);
}

const struct pi_command pi_command_steps = {
    .name = "steps",
    .purpose = "each step's length and budget, and which steps are set aside",
    .examples = "  profileinsight steps trace.json.gz\n"
                "  profileinsight steps traces/ --sort duration --top 5\n",
    .option_lists = {pi_steps_table_options, pi_table_options, pi_profile_options},
    .run = run_steps,
};

static struct pi_error *run_ranks(const struct pi_arguments *arguments)
{
    return run(&pi_ranks_table, 16, arguments);
}

const struct pi_command pi_command_ranks = {
    .name = "ranks",
    .purpose = "each rank against its peers, outliers first, and a heat map by step",
    .examples = "  profileinsight ranks traces/\n"
                "  profileinsight ranks traces/ --collectives\n",
    .option_lists = {pi_ranks_table_options, pi_table_options, pi_profile_options},
    .run = run_ranks,
};

static struct pi_error *run_memory(const struct pi_arguments *arguments)
{
    return run(&pi_memory_table, 15, arguments);
}

const struct pi_command pi_command_memory = {
    .name = "memory",
    .purpose = "the peak of allocated memory, what holds it, and its growth",
    .examples = "  profileinsight memory trace.json.gz\n",
    .option_lists = {pi_memory_table_options, pi_table_options, pi_profile_options},
    .run = run_memory,
};

static struct pi_error *run_roofline(const struct pi_arguments *arguments)
{
    return pi_wants_ceilings(arguments) ? pi_show_ceilings(arguments)
                                        : run(&pi_roofline_table, 25, arguments);
}

const struct pi_command pi_command_roofline = {
    .name = "roofline",
    .purpose = "operators under the GPU's peaks, or regions under the CPU's ceilings",
    .examples = "  profileinsight roofline trace.json.gz\n"
                "  profileinsight roofline trace.json.gz --peak-tflops 400 --peak-bandwidth 2000\n"
                "  profileinsight roofline --measure --save cpu.json\n"
                "  profileinsight roofline results/ --ceilings cpu.json\n",
    .option_lists = {pi_roofline_table_options, pi_ceiling_options, pi_table_options,
                     pi_profile_options},
    .run = run_roofline,
};

static struct pi_error *run_counters(const struct pi_arguments *arguments)
{
    return run(&pi_counters_table, 25, arguments);
}

const struct pi_command pi_command_counters = {
    .name = "counters",
    .purpose = "each kernel's limit and place on the roofline, by its hardware counters",
    .examples = "  profileinsight counters ncu.csv\n"
                "  profileinsight counters trace.json.gz ncu.csv   # with the job's own times\n",
    .option_lists = {pi_counters_table_options, pi_table_options, pi_profile_options},
    .run = run_counters,
};
