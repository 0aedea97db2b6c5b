#include "report/tree_comparison.h"

#define SHOWN_ROWS 25

static const char *status_of(const struct pi_region_shift *shift)
{
    double difference = pi_shift_difference(shift);
    if (!shift->is_there[0] || !shift->is_there[1])
        return shift->is_there[1] ? "new" : "gone";
    if (isnan(difference) || isnan(shift->noise))
        return NULL;
    if (!pi_is_beyond_noise(shift))
        return difference == 0 ? "same" : "unclear";
    return difference > 0 ? "more" : "less";
}

static bool has_calls_changed(const struct pi_tree_comparison *comparison)
{
    const struct pi_region_shift *shifts = comparison->shifts;
    for (size_t i = 0; i < comparison->both.nodes.count; i++)
        if (shifts[i].is_there[0] && shifts[i].is_there[1] &&
            fabs(shifts[i].count[1] - shifts[i].count[0]) > 0.01 * shifts[i].count[0] &&
            shifts[i].amount[0] > 0.1 * pi_whole_shift(comparison)->amount[0])
            return true;
    return false;
}

static bool has_ranks(const struct pi_tree_comparison *comparison)
{
    return pi_tree_rank_count(comparison->trees[0]) > 1 ||
           pi_tree_rank_count(comparison->trees[1]) > 1;
}

struct pi_line pi_describe_tree_change(const struct pi_tree_comparison *comparison)
{
    const struct pi_tree_component *component = &comparison->both.component;
    const struct pi_region_shift *whole = pi_whole_shift(comparison);
    struct pi_line line = {0};
    pi_line_add(&line, "%.100s", component->name);
    if (comparison->range)
        pi_line_add(&line, ": one call of %.200s", comparison->range);
    else if (has_ranks(comparison) && !component->is_level)
        pi_line_add(&line, ": the mean rank");
    else
        pi_line_add(&line, ": the whole");
    pi_line_add(&line, " goes from %s to %s",
                pi_format_amount(whole->amount[0], component->unit).text,
                pi_format_amount(whole->amount[1], component->unit).text);
    double change = pi_shift_change(whole);
    if (fabs(change) < 1e6)
        pi_line_add(&line, " (%+.1f%%)", 100 * change);
    bool is_time = strcmp(component->unit, PI_UNIT_NS) == 0;
    if (pi_compares_parts(comparison))
        pi_line_add(&line, ", but a result is incomplete.");
    else if (isnan(whole->noise) || isnan(change))
        pi_line_add(&line, ", with unknown noise.");
    else
        pi_line_add(&line, ", %s beyond the noise of ±%s.",
                    !pi_is_beyond_noise(whole) ? "not"
                    : change > 0               ? (is_time ? "slower" : "more")
                                               : (is_time ? "faster" : "less"),
                    pi_format_amount(whole->noise, component->unit).text);
    return line;
}

struct pi_line pi_qualify_tree_change(const struct pi_tree_comparison *comparison)
{
    struct pi_line line = {0};
    pi_line_add(&line, "The noise is that among repeated calls in one run; runs may vary more.");
    if (isnan(pi_whole_shift(comparison)->noise) && !comparison->range &&
        !comparison->both.component.is_peak && !has_calls_changed(comparison))
        pi_line_add(&line, " --range NAME compares a region that repeats.");
    size_t ranks[] = {pi_tree_rank_count(comparison->trees[0]),
                      pi_tree_rank_count(comparison->trees[1])};
    if (ranks[0] != ranks[1])
        pi_line_add(&line, " The runs have %zu and %zu ranks.", ranks[0], ranks[1]);
    if (has_calls_changed(comparison))
        pi_line_add(&line, " The numbers of calls differ%s.",
                    comparison->range ? "" : ": --range NAME compares one call of a region");
    return line;
}

static struct pi_row row_of(struct pi_tree_table *table, const struct pi_region_shift *shift)
{
    struct pi_row row = {{pi_amount_cell(table, shift->amount[0], ""),
                          pi_amount_cell(table, shift->amount[1], ""),
                          pi_amount_cell(table, pi_shift_difference(shift), "+"),
                          pi_share_cell(pi_shift_change(shift)),
                          pi_amount_cell(table, shift->noise, "±"),
                          {.text = status_of(shift)}}};
    if (!table->indent) {
        row.cells[6] = pi_amount_cell(table, shift->self[1] - shift->self[0], "+");
        row.cells[7] = pi_calls_cell(table, shift->count[0]);
        row.cells[8] = pi_calls_cell(table, shift->count[1]);
    }
    return row;
}

static bool tabulate(const struct pi_tree_comparison *comparison, size_t top,
                     struct pi_tree_table *table)
{
    const struct pi_tree *both = &comparison->both;
    table->unit = both->component.unit;
    table->table = (struct pi_table){.columns = {{"before", "before", PI_COLUMN_COUNT},
                                                 {"after", "after", PI_COLUMN_COUNT},
                                                 {"difference", "change", PI_COLUMN_COUNT},
                                                 {"change", "%", PI_COLUMN_GROWTH},
                                                 {"noise", "noise", PI_COLUMN_COUNT},
                                                 {"status", "is", PI_COLUMN_TEXT},
                                                 {"self_difference", NULL, PI_COLUMN_COUNT},
                                                 {"before_count", NULL, PI_COLUMN_COUNT},
                                                 {"after_count", NULL, PI_COLUMN_COUNT}},
                                     .column_count = table->indent ? 6 : 9};
    pi_add_name_columns(table);
    double *keys = PI_NEW_ARRAY(double, both->nodes.count);
    for (size_t i = 0; keys && i < both->nodes.count; i++)
        keys[i] = fabs(pi_shift_difference(&comparison->shifts[i]));
    struct pi_tree_rows rows = {0};
    bool succeeded =
        keys && pi_order_tree(both, keys, keys, (struct pi_tree_order){.top = top}, &rows);
    for (size_t i = 0; succeeded && i < rows.count; i++)
        pi_add_tree_row(table, both, rows.items[i],
                        row_of(table, &comparison->shifts[rows.items[i].node]));
    table->left_out = rows.left_out;
    free(rows.items);
    free(keys);
    return succeeded && !table->is_out_of_memory;
}

/* Names are in it, so all that Markdown could take for markup is escaped. */
static void write_markdown_words(FILE *stream, const char *text)
{
    for (size_t plain; *text; text += plain) {
        plain = strcspn(text, "\\`*_[]<>@#&~|!:");
        if (plain == 0 && !(*text == ':' && text[1] == ' '))
            fputc('\\', stream);
        plain += plain == 0;
        pi_write_text(stream, text, text + plain);
    }
}

bool pi_render_tree_comparison(const struct pi_tree_comparison *comparison,
                               const struct pi_style *style, FILE *stream)
{
    struct pi_tree_table table = {.indent = style ? " " : "· "};
    struct pi_line headline = pi_describe_tree_change(comparison);
    struct pi_line caveat = pi_qualify_tree_change(comparison);
    bool succeeded = tabulate(comparison, SHOWN_ROWS, &table);
    if (succeeded && style) {
        pi_write_tree_table(&table, headline.text, caveat.text, *style, stream);
    } else if (succeeded) {
        fputs("**", stream);
        write_markdown_words(stream, headline.text);
        fprintf(stream, "**\n\n%s\n\n", caveat.text);
        pi_table_write_markdown(&table.table, stream);
        if (table.left_out > 0)
            fprintf(stream, "\n… and %s more\n", pi_format_count(table.left_out).text);
    }
    pi_tree_table_deinit(&table);
    return succeeded;
}

bool pi_put_tree_comparison(struct pi_json_writer *json,
                            const struct pi_tree_comparison *comparison, size_t most)
{
    const struct pi_region_shift *whole = pi_whole_shift(comparison);
    const char *unit = comparison->both.component.unit;
    pi_put_component(json, &comparison->both.component);
    pi_json_put_string(json, "range", comparison->range);
    for (size_t side = 0; side < 2; side++) {
        pi_json_open(json, side == 0 ? "before" : "after", '{');
        pi_put_amount(json, "amount", whole->amount[side], unit);
        pi_json_put_integer(json, "rank_count",
                            (int64_t)pi_tree_rank_count(comparison->trees[side]));
        pi_json_put_boolean(json, "complete", !comparison->forests[side]->is_partial);
        pi_put_forest(json, comparison->forests[side], most);
        pi_json_close(json, '}');
    }
    pi_put_amount(json, "difference", pi_shift_difference(whole), unit);
    struct pi_cell change = pi_share_cell(pi_shift_change(whole));
    pi_put_cell(json, &(struct pi_column){"change", NULL, PI_COLUMN_GROWTH}, &change);
    pi_put_amount(json, "noise", whole->noise, unit);
    if (isnan(whole->noise) || pi_compares_parts(comparison))
        pi_json_put_string(json, "beyond_noise", NULL);
    else
        pi_json_put_boolean(json, "beyond_noise", pi_is_beyond_noise(whole));
    struct pi_tree_table table = {0};
    bool succeeded = tabulate(comparison, most, &table);
    pi_json_put_integer(json, "left_out", (int64_t)table.left_out);
    pi_table_put_rows(&table.table, json, "rows");
    pi_tree_table_deinit(&table);
    return succeeded;
}

bool pi_render_tree_comparison_json(const struct pi_tree_comparison *comparison, FILE *stream)
{
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    bool succeeded = pi_put_tree_comparison(&json, comparison, SIZE_MAX);
    pi_json_close(&json, '}');
    return succeeded;
}
