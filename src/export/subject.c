#include "export/subject.h"

#include "report/tables/tables.h"

static const struct {
    const char *name;
    const struct pi_table_kind *kind;
    struct pi_parameter option;
} tables[PI_TABLE_COUNT] = {
    [PI_TABLE_KERNELS] = {"kernels", &pi_kernels_table, {0}},
    [PI_TABLE_OPERATORS] = {"operators", &pi_kernels_table, {"by", "operator"}},
    [PI_TABLE_CLASSES] = {"classes", &pi_kernels_table, {"by", "class"}},
    [PI_TABLE_SOURCES] = {"sources", &pi_kernels_table, {"by", "source"}},
    [PI_TABLE_STEPS] = {"steps", &pi_steps_table, {0}},
    [PI_TABLE_ROOFLINE] = {"roofline", &pi_roofline_table, {0}},
    [PI_TABLE_COUNTERS] = {"counters", &pi_counters_table, {0}},
    [PI_TABLE_MEMORY] = {"memory", &pi_memory_table, {0}},
    [PI_TABLE_RANKS] = {"ranks", &pi_ranks_table, {0}},
    [PI_TABLE_COLLECTIVES] = {"collectives", &pi_ranks_table, {"collectives", ""}},
};

bool pi_subject_tabulate(struct pi_subject *run)
{
    for (size_t i = 0; i < PI_TABLE_COUNT; i++) {
        const struct pi_table_kind *kind = tables[i].kind;
        const char *values[PI_MOST_TABLE_OPTIONS] = {0};
        if (tables[i].option.name)
            values[pi_find_option(kind->options, tables[i].option.name)] = tables[i].option.value;
        const char *empty_note;
        run->tables[i].name = tables[i].name;
        if (!kind->fill(&(struct pi_choices){kind->options, values}, run->details->report,
                        &run->tables[i].table, &empty_note))
            return false;
    }
    return true;
}

void pi_subject_free_tables(struct pi_subject *run)
{
    for (size_t i = 0; i < PI_TABLE_COUNT; i++)
        free(run->tables[i].table.rows.items);
}
