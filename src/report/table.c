#include "report/table.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "report/screen.h"

#define COLUMN_GAP 2
#define NARROWEST_TEXT 12

struct sorting {
    const struct pi_table *table;
    size_t column;
};

static int compare_texts(const void *context, uint32_t a, uint32_t b)
{
    const struct sorting *sorting = context;
    const struct pi_row *rows = sorting->table->rows.items;
    int order =
        pi_text_compare(rows[a].cells[sorting->column].text, rows[b].cells[sorting->column].text);
    return order ? order : pi_compare(a, b);
}

bool pi_table_sort(struct pi_table *table, size_t column)
{
    size_t count = table->rows.count;
    int64_t *keys = PI_NEW_ARRAY(int64_t, count);
    struct pi_row *sorted = PI_NEW_ARRAY(struct pi_row, count);
    int64_t sign = table->columns[column].type == PI_COLUMN_ID ? 1 : -1;
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = sign * table->rows.items[i].cells[column].number;
    const struct sorting sorting = {table, column};
    uint32_t *rows =
        keys && sorted
            ? pi_sorted_rows(keys, count, &(struct pi_tie_breaker){compare_texts, &sorting})
            : NULL;
    for (size_t i = 0; rows && i < count; i++)
        sorted[i] = table->rows.items[rows[i]];
    for (size_t i = 0; rows && i < count; i++)
        table->rows.items[i] = sorted[i];
    bool succeeded = rows != NULL;
    free(keys);
    free(sorted);
    free(rows);
    return succeeded;
}

void pi_table_reverse(struct pi_table *table)
{
    struct pi_row *rows = table->rows.items;
    for (size_t i = 0; i < table->rows.count / 2; i++) {
        struct pi_row row = rows[i];
        rows[i] = rows[table->rows.count - 1 - i];
        rows[table->rows.count - 1 - i] = row;
    }
}

static bool is_text(const struct pi_column *column)
{
    return column->type <= PI_COLUMN_KERNEL;
}

static struct pi_line show(const struct pi_column *column, const struct pi_cell *cell)
{
    struct pi_line line = {0};
    if (column->type == PI_COLUMN_KERNEL && cell->text)
        return pi_short_kernel_name(cell->text);
    double real = (double)cell->number / 1e6;
    if (!cell->has_number)
        pi_line_add(&line, "%s", cell->text ? cell->text : "-");
    else if (column->type == PI_COLUMN_GROWTH)
        pi_line_add(&line, "%+.1f%%", real * 100);
    else if (column->type == PI_COLUMN_RATIO)
        pi_line_add(&line, "%.2f×", real);
    else if (column->type >= PI_COLUMN_SHARE)
        pi_line_add(&line, column->type == PI_COLUMN_SHARE ? "%.1f%%" : "%.1f",
                    column->type == PI_COLUMN_SHARE ? real * 100 : real);
    else if (column->type == PI_COLUMN_ID || cell->number == 0)
        pi_line_add(&line, "%" PRId64, cell->number);
    else if (column->type == PI_COLUMN_COUNT)
        pi_line_add(&line, "%s", pi_format_count((uint64_t)cell->number).text);
    else if (column->type == PI_COLUMN_BYTES)
        pi_line_add(&line, "%s", pi_format_bytes(cell->number).text);
    else
        pi_line_add(&line, "%s%s",
                    cell->number < 0                   ? "-"
                    : column->type == PI_COLUMN_CHANGE ? "+"
                                                       : "",
                    pi_format_duration(llabs(cell->number)).text);
    return line;
}

/* Each column as wide as it needs; then the widest text gives way until the table fits. */
static void choose_widths(const struct pi_table *table, size_t room, size_t *widths)
{
    size_t total = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        const struct pi_column *column = &table->columns[c];
        widths[c] = column->heading ? strlen(column->heading) : 0;
        for (size_t r = 0; column->heading && r < table->rows.count; r++) {
            size_t width = pi_text_width(show(column, &table->rows.items[r].cells[c]).text);
            widths[c] = width > widths[c] ? width : widths[c];
        }
        total += widths[c] + (total > 0 && widths[c] > 0 ? COLUMN_GAP : 0);
    }
    for (; total > room; total--) {
        size_t *widest = NULL;
        for (size_t c = 0; c < table->column_count; c++)
            if (is_text(&table->columns[c]) && widths[c] > (widest ? *widest : NARROWEST_TEXT))
                widest = &widths[c];
        if (!widest)
            return;
        --*widest;
    }
}

/* `row` is NULL for the headings. */
static void write_text_row(const struct pi_table *table, const struct pi_row *row,
                           const size_t *widths, FILE *stream)
{
    size_t owed = 0; /* Spaces that only a later cell needs. */
    for (size_t c = 0; c < table->column_count; c++) {
        const struct pi_column *column = &table->columns[c];
        if (!column->heading)
            continue;
        struct pi_line cell = row ? show(column, &row->cells[c]) : (struct pi_line){0};
        const char *text = row ? cell.text : column->heading;
        size_t padding = is_text(column) ? 0 : widths[c] - pi_text_width(text);
        fprintf(stream, "%*s", (int)(owed + padding), "");
        owed = widths[c] - padding - pi_write_fitted(stream, text, widths[c]) + COLUMN_GAP;
    }
}

void pi_table_write_text(const struct pi_table *table, struct pi_style style, FILE *stream)
{
    size_t widths[PI_MOST_COLUMNS] = {0};
    choose_widths(table, style.width, widths);
    pi_set_ink(stream, style, PI_BOLD);
    write_text_row(table, NULL, widths, stream);
    pi_set_ink(stream, style, PI_PLAIN);
    fputc('\n', stream);
    for (size_t r = 0; r < table->rows.count; r++) {
        write_text_row(table, &table->rows.items[r], widths, stream);
        fputc('\n', stream);
    }
}

/* Texts go in code spans, where a name cannot become a link, a tag or a mention. */
void pi_table_write_markdown(const struct pi_table *table, FILE *stream)
{
    for (size_t c = 0; c < table->column_count; c++)
        fprintf(stream, "| %s ", table->columns[c].heading);
    fputs("|\n", stream);
    for (size_t c = 0; c < table->column_count; c++)
        fputs(is_text(&table->columns[c]) ? "| --- " : "| ---: ", stream);
    fputs("|\n", stream);
    for (size_t r = 0; r < table->rows.count; r++) {
        for (size_t c = 0; c < table->column_count; c++) {
            struct pi_line cell = show(&table->columns[c], &table->rows.items[r].cells[c]);
            for (char *at = cell.text; (at = strpbrk(at, "`|"));)
                *at = *at == '`' ? '\'' : '/';
            const char *tick = is_text(&table->columns[c]) ? "`" : "";
            fprintf(stream, "| %s", tick);
            pi_write_fitted(stream, cell.text, PI_SCREEN_WIDTH);
            fprintf(stream, "%s ", tick);
        }
        fputs("|\n", stream);
    }
}

void pi_put_cell(struct pi_json_writer *json, const struct pi_column *column,
                 const struct pi_cell *cell)
{
    if (!cell->has_number)
        pi_json_put_string(json, column->key, cell->text);
    else if (column->type >= PI_COLUMN_SHARE || cell->has_number == PI_HAS_MILLIONTHS)
        pi_json_put_share(json, column->key, (double)cell->number / 1e6);
    else
        pi_json_put_integer(json, column->key, cell->number);
}

void pi_table_put_rows(const struct pi_table *table, struct pi_json_writer *json, const char *key)
{
    pi_json_open(json, key, '[');
    for (size_t r = 0; r < table->rows.count; r++) {
        pi_json_open(json, NULL, '{');
        for (size_t c = 0; c < table->column_count; c++)
            pi_put_cell(json, &table->columns[c], &table->rows.items[r].cells[c]);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

void pi_table_write_csv(const struct pi_table *table, FILE *stream)
{
    for (size_t c = 0; c < table->column_count; c++)
        fprintf(stream, "%s%c", table->columns[c].key, c + 1 < table->column_count ? ',' : '\n');
    for (size_t r = 0; r < table->rows.count; r++) {
        for (size_t c = 0; c < table->column_count; c++) {
            const struct pi_cell *cell = &table->rows.items[r].cells[c];
            if (cell->has_number && (table->columns[c].type >= PI_COLUMN_SHARE ||
                                     cell->has_number == PI_HAS_MILLIONTHS))
                pi_write_share(stream, (double)cell->number / 1e6);
            else if (cell->has_number)
                fprintf(stream, "%" PRId64, cell->number);
            else
                pi_write_csv_field(stream, cell->text);
            fputc(c + 1 < table->column_count ? ',' : '\n', stream);
        }
    }
}
