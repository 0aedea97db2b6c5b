#include "report/measurements.h"
#include "report/tables/tables.h"

const struct pi_option pi_counters_table_options[] = {
    {"sort", "time|tflops|bandwidth|name", "the order (default: time)"},
    {"kernel", "TEXT", "only kernels whose name contains this, in any case"},
    {0},
};

static bool fill(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note)
{
    static const size_t sort_columns[] = {PI_COUNTED_TOTAL, PI_COUNTED_TFLOPS, PI_COUNTED_BANDWIDTH,
                                          PI_COUNTED_KERNEL};
    if (report->matches.count == 0)
        *empty_note =
            "No kernel has counters. `profileinsight explain formats` tells how to take them.";
    return pi_tabulate_counters(report, pi_chosen(choices, "kernel"), table) &&
           pi_table_sort(table, sort_columns[pi_chosen_position(choices, "sort")]);
}

static void write_heading(const struct pi_report *report, FILE *stream)
{
    (void)report;
    fputs(
        "SM and mem: use of the busiest compute and memory unit. occ: occupancy.\nF/B: operations "
        "for each byte of DRAM traffic.\n\n",
        stream);
}

const struct pi_table_kind pi_counters_table = {
    .name = "counters",
    .options = pi_counters_table_options,
    .fill = fill,
    .extras = {.skips_rules = true},
    .write_heading = write_heading,
};
