#include "report/ranks.h"

#include "report/tables/tables.h"

const struct pi_option pi_ranks_table_options[] = {
    {"sort", "excess|rank|own|wait|last", "the order (default: excess, so outliers first)"},
    {"collectives", NULL, "waiting, transfer and bandwidth by group, operation and size"},
    {0},
};

static bool fill(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note)
{
    static const size_t sort_columns[] = {PI_RANK_EXCESS, PI_RANK_NUMBER, PI_RANK_OWN, PI_RANK_WAIT,
                                          PI_RANK_LAST};
    *empty_note = "No collective is matched: that takes the profiles of two ranks or more.";
    if (pi_chosen(choices, "collectives"))
        return pi_tabulate_collectives(report, table);
    return pi_tabulate_ranks(report, table) &&
           pi_table_sort(table, sort_columns[pi_chosen_position(choices, "sort")]);
}

static void write_heading(const struct pi_report *report, FILE *stream)
{
    struct pi_line line = pi_describe_matching(report);
    if (line.length > 0)
        fprintf(stream, "%s\n\n", line.text);
}

static void write_footing(const struct pi_choices *choices, const struct pi_report *report,
                          const struct pi_table *table, struct pi_style style, FILE *stream)
{
    if (!pi_chosen(choices, "collectives"))
        pi_write_heat_map(report, table, style, stream);
}

const struct pi_table_kind pi_ranks_table = {
    .name = "ranks",
    .options = pi_ranks_table_options,
    .fill = fill,
    .write_heading = write_heading,
    .write_footing = write_footing,
};
