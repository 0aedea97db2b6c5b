#include "report/call_tree.h"

/* A narrower screen leaves out the columns that tell least. */
#define WIDE_SCREEN 120

enum column {
    TOTAL,
    SHARE,
    SELF,
    COUNT,
    MEAN,
    DEVIATION,
    MIN,
    MAX,
    RANKS,
    RANK_MIN,
    RANK_MEAN,
    RANK_MAX,
    MAX_RANK,
    FIGURE_COUNT
};

bool pi_tree_view_open(struct pi_tree_view *view, const struct pi_forest *forest,
                       const struct pi_tree *tree)
{
    *view = (struct pi_tree_view){forest, tree, .sums = pi_sum_tree(tree)};
    if (pi_tree_cut(tree, (struct pi_tree_cut){.is_flat = true}, &view->flat))
        view->flat_sums = pi_sum_tree(&view->flat);
    view->whole = view->sums ? view->sums[tree->nodes.count].covered : NAN;
    return view->sums && view->flat_sums;
}

void pi_tree_view_close(struct pi_tree_view *view)
{
    pi_tree_deinit(&view->flat);
    free(view->sums);
    free(view->flat_sums);
}

struct pi_line pi_tree_headline(const struct pi_tree_view *view)
{
    const struct pi_tree_component *component = &view->tree->component;
    const char *name = NULL;
    double most = 0;
    bool are_parts = true; /* Of the whole: none is unknown or negative. */
    for (size_t i = 0; i < view->flat.nodes.count; i++) {
        double self = view->flat_sums[i].figures.self;
        if (view->flat_sums[i].ranks == 0 || !pi_is_part(&view->flat, i))
            continue;
        are_parts &= self >= 0;
        name = self > most ? view->flat.nodes.items[i].name : name;
        most = fmax(most, self);
    }
    struct pi_line line = {0};
    if (name && are_parts && most <= 1.001 * view->whole)
        pi_line_add(&line, "%.200s has the most %.100s of its own: %s.", name,
                    strcmp(component->unit, PI_UNIT_NS) == 0 ? "time" : component->name,
                    pi_format_percent(most / view->whole).text);
    else
        pi_line_add(&line, "The call tree of %.100s.", component->name);
    return line;
}

struct pi_line pi_tree_subject(const struct pi_tree_view *view)
{
    const struct pi_tree_component *component = &view->tree->component;
    size_t ranks = pi_tree_rank_count(view->tree);
    struct pi_line line = {0};
    pi_line_add(&line, "%.100s", component->name);
    if (!isnan(view->whole))
        pi_line_add(&line, " · %s in %s", pi_format_amount(view->whole, component->unit).text,
                    view->forest->is_of_profile ? "the window" : "all");
    if (ranks > 1)
        pi_line_add(&line, " · %s ranks", pi_format_count(ranks).text);
    if (view->forest->process_count > ranks)
        pi_line_add(&line, " · %s processes", pi_format_count(view->forest->process_count).text);
    if (!component->is_level && (ranks > 1 || view->forest->process_count > 1))
        pi_line_add(&line, ", added up");
    return line;
}

static double key_of(const struct pi_tree *tree, const struct pi_node_sum *sum,
                     enum pi_tree_sort sort)
{
    const struct pi_figures *figures = &sum->figures;
    const double keys[] = {tree->component.is_level ? pi_main_figure(tree, figures) : sum->covered,
                           figures->self,
                           figures->count,
                           figures->mean,
                           figures->max,
                           sum->rank_max - sum->rank_min};
    return keys[sort < PI_COUNT(keys) ? sort : PI_SORT_TOTAL];
}

static bool order_rows(const struct pi_tree *tree, const struct pi_node_sum *sums,
                       struct pi_tree_choices choices, struct pi_tree_rows *rows)
{
    size_t count = tree->nodes.count;
    double *keys = PI_NEW_ARRAY(double, 2 * count);
    for (size_t i = 0; keys && i < count; i++) {
        bool is_last = choices.sort == PI_SORT_SELF && !pi_is_part(tree, i);
        keys[count + i] = is_last ? NAN : key_of(tree, &sums[i], choices.sort);
        keys[i] = choices.sort == PI_SORT_FILE ? -(double)i : keys[count + i];
    }
    size_t top = choices.is_flat ? choices.order.top : 0;
    choices.order.top -= top;
    choices.order.by_name = choices.sort == PI_SORT_NAME;
    bool succeeded = keys && pi_order_tree(tree, keys, keys + count, choices.order, rows);
    if (top > 0 && rows->count > top) {
        rows->left_out = rows->count - top;
        rows->count = top;
    }
    free(keys);
    return succeeded;
}

static struct pi_row row_of(struct pi_tree_table *table, const struct pi_tree_view *view,
                            const struct pi_node_sum *sum)
{
    const struct pi_figures *figures = &sum->figures;
    double deviation = figures->count > 1 ? sqrt(figures->squares / (figures->count - 1)) : NAN;
    struct pi_row row = {
        {pi_amount_cell(table, figures->total, ""),
         pi_share_cell(view->whole > 0 ? figures->total / view->whole : NAN),
         pi_amount_cell(table, figures->self, ""),
         pi_calls_cell(table, figures->count > 0 ? figures->count : NAN),
         pi_amount_cell(table, figures->mean, ""), pi_amount_cell(table, deviation, ""),
         pi_amount_cell(table, figures->min, ""), pi_amount_cell(table, figures->max, "")}};
    if (view->tree->ranks.count > 1 && sum->ranks > 0) {
        row.cells[RANKS] = pi_number_cell((int64_t)sum->ranks);
        row.cells[RANK_MIN] = pi_amount_cell(table, sum->rank_min, "");
        row.cells[RANK_MEAN] = pi_amount_cell(table, sum->rank_mean, "");
        row.cells[RANK_MAX] = pi_amount_cell(table, sum->rank_max, "");
        row.cells[MAX_RANK] = pi_number_cell(sum->max_rank);
    }
    return row;
}

static bool tabulate(const struct pi_tree_view *view, struct pi_tree_choices choices,
                     struct pi_tree_table *table)
{
    const struct pi_tree *tree = choices.is_flat ? &view->flat : view->tree;
    const struct pi_node_sum *sums = choices.is_flat ? view->flat_sums : view->sums;
    table->unit = tree->component.unit;
    table->table = (struct pi_table){.columns = {{"total", "total", PI_COLUMN_COUNT},
                                                 {"share", "share", PI_COLUMN_SHARE},
                                                 {"self", "self", PI_COLUMN_COUNT},
                                                 {"count", "calls", PI_COLUMN_COUNT},
                                                 {"mean", "mean", PI_COLUMN_COUNT},
                                                 {"deviation", "dev", PI_COLUMN_COUNT},
                                                 {"min", "min", PI_COLUMN_COUNT},
                                                 {"max", "max", PI_COLUMN_COUNT},
                                                 {"ranks", NULL, PI_COLUMN_COUNT},
                                                 {"rank_min", "rank min", PI_COLUMN_COUNT},
                                                 {"rank_mean", NULL, PI_COLUMN_COUNT},
                                                 {"rank_max", "rank max", PI_COLUMN_COUNT},
                                                 {"max_rank", "on", PI_COLUMN_ID}},
                                     .column_count = FIGURE_COUNT};
    pi_add_name_columns(table);
    struct pi_tree_rows rows = {0};
    bool succeeded = order_rows(tree, sums, choices, &rows);
    for (size_t i = 0; succeeded && i < rows.count; i++)
        pi_add_tree_row(table, tree, rows.items[i], row_of(table, view, &sums[rows.items[i].node]));
    table->left_out = rows.left_out;
    free(rows.items);
    return succeeded && !table->is_out_of_memory;
}

static void hide_columns(const struct pi_tree_view *view, enum pi_tree_sort sort, size_t width,
                         struct pi_table *table)
{
    bool has_ranks = view->tree->ranks.count > 1;
    bool is_level = view->tree->component.is_level;
    for (enum column column = 0; column < FIGURE_COUNT; column++) {
        bool is_known = false;
        for (size_t i = 0; i < table->rows.count; i++)
            is_known |= table->rows.items[i].cells[column].has_number ||
                        table->rows.items[i].cells[column].text;
        bool is_minor = column == MEAN  ? has_ranks && !is_level && sort != PI_SORT_MEAN
                        : column == MAX ? !is_level && sort != PI_SORT_MAX
                        : column == MIN ? !is_level
                                        : column == DEVIATION && has_ranks;
        if (!is_known || (is_minor && width < WIDE_SCREEN))
            table->columns[column].heading = NULL;
    }
}

bool pi_render_tree_text(const struct pi_tree_view *view, struct pi_tree_choices choices,
                         struct pi_style style, FILE *stream)
{
    struct pi_tree_table table = {.indent = style.width < WIDE_SCREEN ? " " : "  "};
    bool succeeded = tabulate(view, choices, &table);
    if (succeeded) {
        hide_columns(view, choices.sort, style.width, &table.table);
        pi_write_tree_table(&table, pi_tree_headline(view).text, pi_tree_subject(view).text, style,
                            stream);
    }
    pi_tree_table_deinit(&table);
    struct pi_line others = {0};
    for (size_t i = 0; i < view->forest->trees.count; i++)
        if (&view->forest->trees.items[i] != view->tree)
            pi_line_add(&others, "%s %s", others.length > 0 ? "," : "--component also takes",
                        view->forest->trees.items[i].component.name);
    if (succeeded && others.length > 0) {
        fputc('\n', stream);
        pi_write_wrapped(stream, others.text, 0, style.width);
    }
    return succeeded;
}

bool pi_render_tree_csv(const struct pi_tree_view *view, struct pi_tree_choices choices,
                        FILE *stream)
{
    struct pi_tree_table table = {0};
    bool succeeded = tabulate(view, choices, &table);
    if (succeeded)
        pi_table_write_csv(&table.table, stream);
    pi_tree_table_deinit(&table);
    return succeeded;
}

bool pi_put_tree(struct pi_json_writer *json, const struct pi_tree_view *view,
                 struct pi_tree_choices choices)
{
    struct pi_tree_table table = {0};
    bool succeeded = tabulate(view, choices, &table);
    pi_put_component(json, &view->tree->component);
    pi_put_amount(json, "total", view->whole, table.unit);
    pi_json_put_integer(json, "rank_count", (int64_t)pi_tree_rank_count(view->tree));
    pi_json_put_integer(json, "left_out", (int64_t)table.left_out);
    pi_table_put_rows(&table.table, json, "rows");
    pi_tree_table_deinit(&table);
    return succeeded;
}

static void put_components(struct pi_json_writer *json, const struct pi_forest *forest)
{
    pi_json_open(json, "components", '[');
    for (size_t i = 0; i < forest->trees.count; i++)
        pi_json_put_string(json, NULL, forest->trees.items[i].component.name);
    pi_json_close(json, ']');
}

bool pi_render_tree_json(const struct pi_tree_view *view, struct pi_tree_choices choices,
                         FILE *stream)
{
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    pi_put_forest(&json, view->forest, SIZE_MAX);
    put_components(&json, view->forest);
    bool succeeded = pi_put_tree(&json, view, choices);
    pi_json_close(&json, '}');
    return succeeded;
}

bool pi_render_tree_analysis(const struct pi_tree_view *view, FILE *stream)
{
    static const char *const nulls[] = {"steps", "host", "flop_utilisation", "communication",
                                        "plan"};
    static const char *const lists[] = {"devices", "counters", "telemetry", "findings"};
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    pi_put_forest(&json, view->forest, SIZE_MAX);
    pi_json_open(&json, "verdict", '{');
    pi_json_put_string(&json, "bound", pi_bound_name(PI_BOUND_UNKNOWN));
    pi_json_put_string(&json, "summary", PI_NO_VERDICT);
    pi_json_close(&json, '}');
    for (size_t i = 0; i < PI_COUNT(nulls); i++)
        pi_json_put_string(&json, nulls[i], NULL);
    for (size_t i = 0; i < PI_COUNT(lists); i++) {
        pi_json_open(&json, lists[i], '[');
        pi_json_close(&json, ']');
    }
    pi_json_open(&json, "blind_spots", '[');
    pi_json_open(&json, NULL, '{');
    pi_json_put_string(&json, "id", "no-timeline");
    pi_json_put_string(&json, "message", PI_NO_VERDICT);
    pi_json_put_string(&json, "capture", NULL);
    pi_json_close(&json, '}');
    pi_json_close(&json, ']');
    pi_json_open(&json, "tree", '{');
    put_components(&json, view->forest);
    bool succeeded = pi_put_tree(&json, view, (struct pi_tree_choices){0});
    pi_json_close(&json, '}');
    pi_json_close(&json, '}');
    return succeeded;
}
