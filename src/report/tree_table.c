#include "report/tree_table.h"

/* Deeper rows are numbered in place of a wider indent. */
#define DEEPEST_INDENT 12
/* Past this, an amount's fraction is dropped. */
#define LARGEST_REAL 1e9

void pi_tree_table_deinit(struct pi_tree_table *table)
{
    free(table->table.rows.items);
    pi_arena_deinit(&table->arena);
}

static bool is_whole_unit(const char *unit)
{
    return strcmp(unit, PI_UNIT_NS) == 0 || strcmp(unit, PI_UNIT_BYTES) == 0;
}

struct pi_line pi_format_amount(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    struct pi_line line = {0};
    double size = fabs(value);
    int64_t whole = llround(pi_at_most(size, 9e18));
    if (!isfinite(value)) {
        pi_line_add(&line, "unknown");
    } else if (is_whole_unit(unit)) {
        pi_line_add(&line, "%s%s", value < 0 && whole > 0 ? "-" : "",
                    whole == 0     ? "0"
                    : *unit == 'n' ? pi_format_duration(whole).text
                                   : pi_format_bytes(whole).text);
    } else {
        size_t prefix = 0;
        for (; size >= (prefix == 0 ? 9999.5 : 999.5) && prefix + 1 < PI_COUNT(prefixes); prefix++)
            size /= 1000;
        pi_line_add(&line, "%.*g%s%s%s", size >= 999.5 ? 4 : 3, value < 0 ? -size : size,
                    prefixes[prefix], *unit && *unit != '%' ? " " : "", unit);
    }
    return line;
}

static struct pi_cell number_cell(double value, const char *unit)
{
    if (!isfinite(value))
        return (struct pi_cell){0};
    if (is_whole_unit(unit) || value == round(value) || fabs(value) >= LARGEST_REAL)
        return pi_rounded_cell(value);
    struct pi_cell cell = pi_real_cell(value);
    cell.has_number = PI_HAS_MILLIONTHS;
    return cell;
}

static struct pi_cell text_cell(struct pi_tree_table *table, const struct pi_line *line)
{
    struct pi_cell cell = {.text = pi_arena_copy(&table->arena, line->text, strlen(line->text))};
    table->is_out_of_memory |= !cell.text;
    return cell;
}

struct pi_cell pi_amount_cell(struct pi_tree_table *table, double value, const char *sign)
{
    if (!table->indent || !isfinite(value))
        return number_cell(value, table->unit);
    struct pi_line amount = pi_format_amount(value, table->unit);
    struct pi_line line = {0};
    pi_line_add(&line, "%s%s", value > 0 && strcmp(amount.text, "0") != 0 ? sign : "", amount.text);
    return text_cell(table, &line);
}

struct pi_cell pi_calls_cell(const struct pi_tree_table *table, double count)
{
    return number_cell(table->indent ? round(count) : count, "");
}

struct pi_cell pi_share_cell(double share)
{
    return pi_real_cell(isfinite(share) ? share : NAN);
}

static const struct pi_column name_columns[] = {{"depth", NULL, PI_COLUMN_ID},
                                                {"parent", NULL, PI_COLUMN_ID},
                                                {"kind", NULL, PI_COLUMN_TEXT},
                                                {"name", "region", PI_COLUMN_TEXT}};

void pi_add_name_columns(struct pi_tree_table *table)
{
    for (size_t i = table->indent ? PI_COUNT(name_columns) - 1 : 0; i < PI_COUNT(name_columns); i++)
        table->table.columns[table->table.column_count++] = name_columns[i];
}

void pi_add_tree_row(struct pi_tree_table *table, const struct pi_tree *tree,
                     struct pi_tree_row place, struct pi_row row)
{
    static const char *const kinds[] = {"nested", "overlapping", "step"};
    static const char *const notes[] = {"", " (overlapping)", " (between marks)"};
    const struct pi_tree_node *node = &tree->nodes.items[place.node];
    struct pi_cell *end = row.cells + table->table.column_count;
    if (table->indent) {
        struct pi_line line = {0};
        for (size_t i = 0; i < pi_min_size(node->depth, DEEPEST_INDENT); i++)
            pi_line_add(&line, "%s", table->indent);
        if (node->depth > DEEPEST_INDENT)
            pi_line_add(&line, "[%u] ", node->depth);
        pi_line_add(&line, "%s%s", node->name, notes[node->kind]);
        end[-1] = text_cell(table, &line);
    } else {
        end[-4] = pi_number_cell(node->depth);
        end[-3] = place.parent == PI_NONE ? (struct pi_cell){0} : pi_number_cell(place.parent);
        end[-2].text = kinds[node->kind];
        end[-1].text = node->name;
    }
    table->is_out_of_memory |= !PI_PUSH(&table->table.rows, row);
}

void pi_put_amount(struct pi_json_writer *json, const char *key, double value, const char *unit)
{
    struct pi_cell cell = number_cell(value, unit);
    pi_put_cell(json, &(struct pi_column){key, NULL, PI_COLUMN_COUNT}, &cell);
}

void pi_put_component(struct pi_json_writer *json, const struct pi_tree_component *component)
{
    pi_json_put_string(json, "component", component->name);
    pi_json_put_string(json, "description", component->description);
    pi_json_put_string(json, "unit", component->unit);
    pi_json_put_boolean(json, "adds_up", !component->is_level);
}

void pi_put_forest(struct pi_json_writer *json, const struct pi_forest *forest, size_t most)
{
    pi_json_open(json, "inputs", '[');
    for (size_t i = 0; i < pi_min_size(forest->inputs.count, most); i++) {
        const struct pi_forest_input *input = &forest->inputs.items[i];
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "path", input->path);
        pi_json_put_string(json, "format", input->format);
        pi_json_put_integer_or_null(json, "rank", input->rank, input->rank >= 0);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_json_open(json, "warnings", '[');
    for (size_t i = 0; i < forest->warnings.count; i++) {
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "id", forest->warnings.items[i].id);
        pi_json_put_string(json, "message", forest->warnings.items[i].message);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

void pi_write_tree_table(const struct pi_tree_table *table, const char *headline,
                         const char *subject, struct pi_style style, FILE *stream)
{
    pi_set_ink(stream, style, PI_BOLD);
    pi_write_wrapped(stream, headline, 0, style.width);
    pi_set_ink(stream, style, PI_PLAIN);
    pi_write_wrapped(stream, subject, 0, style.width);
    fputc('\n', stream);
    pi_table_write_text(&table->table, style, stream);
    if (table->left_out > 0)
        fprintf(stream, "… and %s more\n", pi_format_count(table->left_out).text);
}
