#include "job/kernel_groups.h"
#include "report/tables/tables.h"

const struct pi_option pi_kernels_table_options[] = {
    {"by", "kernel|class|operator|shape|module|source", "what makes a row (default: kernel)"},
    {"sort", "time|count|mean|max|name", "the order (default: time)"},
    {"kernel", "TEXT", "only kernels whose name contains this, in any case"},
    {"class", "TEXT", "the same for the class, such as gemm or collective"},
    {"operator", "TEXT", "the same for the operator"},
    {"shape", "TEXT", "the same for its input shapes, written without spaces"},
    {"module", "TEXT", "the same for the module"},
    {"source", "TEXT", "the same for the source line"},
    {0},
};

/* In the order of enum pi_attribute. */
static const char *const attributes[PI_ATTRIBUTE_COUNT] = {"kernel", "class",  "operator",
                                                           "shape",  "module", "source"};

enum column {
    TOTAL,
    SHARE,
    COUNT,
    MEAN,
    MAX,
    NAME
};

static bool fill(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note)
{
    enum pi_attribute by = (enum pi_attribute)pi_chosen_position(choices, "by");
    size_t name = by == PI_BY_SHAPE ? NAME + 1 : NAME;
    *table = (struct pi_table){.columns = {{"total_ns", "time", PI_COLUMN_DURATION},
                                           {"share", "share", PI_COLUMN_SHARE},
                                           {"count", "count", PI_COLUMN_COUNT},
                                           {"mean_ns", "mean", PI_COLUMN_DURATION},
                                           {"max_ns", "max", PI_COLUMN_DURATION},
                                           {"operator", "operator", PI_COLUMN_TEXT}},
                               .column_count = name + 1};
    table->columns[name] = (struct pi_column){
        attributes[by], attributes[by], by == PI_BY_KERNEL ? PI_COLUMN_KERNEL : PI_COLUMN_TEXT};
    if (report->devices.count == 0)
        *empty_note = "This profile shows no GPU work.";
    const char *filters[PI_ATTRIBUTE_COUNT];
    for (size_t i = 0; i < PI_ATTRIBUTE_COUNT; i++)
        filters[i] = pi_chosen(choices, attributes[i]);
    pi_kernel_groups groups;
    bool succeeded = pi_group_kernels(report, by, filters, &groups);
    for (size_t i = 0; i < groups.count && succeeded; i++) {
        const struct pi_kernel_group *group = &groups.items[i];
        struct pi_row row = {{pi_number_cell(group->total_ns),
                              pi_real_cell(group->share),
                              pi_number_cell(group->count),
                              pi_number_cell(group->total_ns / group->count),
                              pi_number_cell(group->max_ns),
                              {.text = group->operator_name}}};
        row.cells[name].text = group->name;
        succeeded = PI_PUSH(&table->rows, row);
    }
    free(groups.items);
    const size_t sort_columns[] = {TOTAL, COUNT, MEAN, MAX, name};
    return succeeded && pi_table_sort(table, sort_columns[pi_chosen_position(choices, "sort")]);
}

const struct pi_table_kind pi_kernels_table = {
    .name = "kernels",
    .options = pi_kernels_table_options,
    .fill = fill,
    .extras = {.skips_rules = true},
};
