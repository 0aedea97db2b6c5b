/* The table of regions under the ceilings. */
#include "report/ceilings.h"

#define MOST_PATH_PARTS 8

/* The first five are the choices of --sort. */
enum column {
    TOTAL,
    CALLS,
    GFLOPS,
    BANDWIDTH,
    OF_ROOF,
    INTENSITY,
    THREADS,
    ROOF,
    LIMIT,
    PATH,
    NAME,
    TYPE,
    LEVEL,
    OF_COMPUTE,
    OF_BANDWIDTH,
    SHARERS,
    SOURCE,
    COLUMN_COUNT
};

/* For people three digits, whatever the size. Its number still sorts it. */
static struct pi_cell rate_cell(struct pi_tree_table *table, double rate)
{
    struct pi_cell cell = pi_share_cell(rate);
    return table->indent ? (struct pi_cell){.text = pi_amount_cell(table, rate, "").text,
                                            .number = cell.number}
                         : cell;
}

static const char *path_of(struct pi_tree_table *table, const struct pi_tree *tree, uint32_t node)
{
    const char *parts[MOST_PATH_PARTS];
    size_t count = 0;
    for (; node != PI_NONE && count < MOST_PATH_PARTS; node = tree->nodes.items[node].parent)
        parts[count++] = tree->nodes.items[node].name;
    struct pi_line line = {0};
    pi_line_add(&line, "%s", node == PI_NONE ? "" : "…");
    while (count > 0)
        pi_line_join(&line, "/", "%.120s", parts[--count]);
    const char *path = pi_arena_copy(&table->arena, line.text, strlen(line.text));
    table->is_out_of_memory |= !path;
    return path;
}

static const char *source_of(const struct pi_region_counts *counts)
{
    bool is_declared =
        counts->flop_source == PI_COUNT_DECLARED || counts->byte_source == PI_COUNT_DECLARED;
    bool is_counted =
        counts->flop_source == PI_COUNT_COUNTED || counts->byte_source == PI_COUNT_COUNTED;
    return !is_counted ? "declared" : is_declared ? "both" : "hardware";
}

static struct pi_row row_of(struct pi_tree_table *table, const struct pi_tree *wall,
                            const struct pi_placed_region *region)
{
    return (struct pi_row){{[TOTAL] = pi_rounded_cell(region->counts.ns),
                            [CALLS] = pi_rounded_cell(region->counts.calls),
                            [GFLOPS] = rate_cell(table, region->gflops),
                            [BANDWIDTH] = rate_cell(table, region->gb_per_s),
                            [OF_ROOF] = pi_share_cell(region->of_roof),
                            [INTENSITY] = rate_cell(table, region->intensity),
                            [THREADS] = pi_rounded_cell(region->threads),
                            [ROOF] = {.text = region->roof},
                            [LIMIT] = {.text = region->limit},
                            [PATH] = {.text = path_of(table, wall, region->counts.node)},
                            [NAME] = {.text = wall->nodes.items[region->counts.node].name},
                            [TYPE] = {.text = region->type},
                            [LEVEL] = {.text = pi_level_names[region->level]},
                            [OF_COMPUTE] = pi_share_cell(region->of_compute),
                            [OF_BANDWIDTH] = pi_share_cell(region->of_bandwidth),
                            [SHARERS] = pi_rounded_cell(region->sharers),
                            [SOURCE] = {.text = source_of(&region->counts)}}};
}

void pi_tabulate_placement(const struct pi_placement *placement, size_t sort,
                           struct pi_tree_table *table)
{
    table->table = (struct pi_table){.columns = {{"total_ns", "time", PI_COLUMN_DURATION},
                                                 {"count", NULL, PI_COLUMN_COUNT},
                                                 {"gflops", "GFLOPS", PI_COLUMN_RATE},
                                                 {"gb_per_s", "GB/s", PI_COLUMN_RATE},
                                                 {"of_roof", "of roof", PI_COLUMN_SHARE},
                                                 {"flops_per_byte", "FLOP/byte", PI_COLUMN_RATE},
                                                 {"threads", NULL, PI_COLUMN_COUNT},
                                                 {"roof", "roof", PI_COLUMN_TEXT},
                                                 {"limit", "limit", PI_COLUMN_TEXT},
                                                 {"path", "region", PI_COLUMN_TEXT},
                                                 {"name", NULL, PI_COLUMN_TEXT},
                                                 {"type", NULL, PI_COLUMN_TEXT},
                                                 {"level", NULL, PI_COLUMN_TEXT},
                                                 {"of_compute", NULL, PI_COLUMN_SHARE},
                                                 {"of_bandwidth", NULL, PI_COLUMN_SHARE},
                                                 {"machine_threads", NULL, PI_COLUMN_COUNT},
                                                 {"source", NULL, PI_COLUMN_TEXT}},
                                     .column_count = COLUMN_COUNT};
    for (size_t i = 0; i < placement->regions.count; i++) {
        const struct pi_placed_region *region = &placement->regions.items[i];
        struct pi_row row = row_of(table, placement->wall, region);
        if (table->indent) {
            struct pi_line line = {0};
            pi_line_add(&line, "%.0f of %.0f", region->threads, region->sharers);
            row.cells[THREADS] =
                (struct pi_cell){.text = pi_arena_copy(&table->arena, line.text, line.length)};
            table->is_out_of_memory |= !row.cells[THREADS].text;
        }
        if (region->sharers > 1)
            table->table.columns[THREADS].heading = "threads";
        table->is_out_of_memory |= !PI_PUSH(&table->table.rows, row);
    }
    table->is_out_of_memory |= !pi_table_sort(&table->table, sort);
}
