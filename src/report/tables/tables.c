#include "report/tables/tables.h"

#include "base/text.h"

/* Wide enough that grep finds whole names. */
#define PIPED_WIDTH 240

static const struct pi_table_kind *const kinds[] = {
    &pi_kernels_table, &pi_steps_table,    &pi_ranks_table,
    &pi_memory_table,  &pi_roofline_table, &pi_counters_table,
};

const struct pi_table_kind *pi_find_table(const char *name)
{
    for (size_t i = 0; i < PI_COUNT(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return NULL;
}

const char *pi_chosen(const struct pi_choices *choices, const char *name)
{
    size_t index = pi_find_option(choices->options, name);
    return choices->options[index].name ? choices->values[index] : NULL;
}

size_t pi_chosen_position(const struct pi_choices *choices, const char *name)
{
    const char *value = pi_chosen(choices, name);
    const struct pi_option *option = &choices->options[pi_find_option(choices->options, name)];
    return value ? pi_find_choice(option->value, value) : 0;
}

void pi_put_table(struct pi_json_writer *json, const struct pi_table *table, const char *empty_note)
{
    pi_json_open(json, "columns", '{');
    for (size_t c = 0; c < table->column_count; c++) {
        enum pi_column_type type = table->columns[c].type;
        pi_json_put_string(json, table->columns[c].key,
                           type <= PI_COLUMN_KERNEL ? "text"
                           : type < PI_COLUMN_SHARE ? "integer"
                                                    : "real");
    }
    pi_json_close(json, '}');
    pi_json_put_string(json, "why_empty", table->rows.count == 0 ? empty_note : NULL);
    pi_table_put_rows(table, json, "rows");
}

size_t pi_apply_view(struct pi_table *table, const struct pi_table_view *view)
{
    size_t total = table->rows.count;
    if (view->is_reversed)
        pi_table_reverse(table);
    table->rows.count = view->top > 0 ? pi_min_size(view->top, total) : total;
    return total - table->rows.count;
}

void pi_write_viewed_rows(const struct pi_table *table, const struct pi_table_view *view,
                          size_t left_out, FILE *stream)
{
    struct pi_style style = view->style;
    style.width = view->is_for_terminal ? style.width : PIPED_WIDTH;
    pi_table_write_text(table, style, stream);
    if (left_out > 0)
        fprintf(stream, "… and %s more (--top 0 shows all)\n", pi_format_count(left_out).text);
}

static void write_json(const struct pi_table_kind *kind, const struct pi_report *report,
                       const struct pi_table *table, const char *empty_note, FILE *stream)
{
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    pi_put_warnings(&json, report);
    if (kind->put_heading)
        kind->put_heading(&json, report);
    pi_put_table(&json, table, empty_note);
    pi_json_close(&json, '}');
}

bool pi_render_table(const struct pi_table_kind *kind, const char *const *values,
                     const struct pi_report *report, const struct pi_table_view *view, FILE *stream)
{
    const struct pi_choices choices = {kind->options, values};
    struct pi_table table = {0};
    const char *empty_note = "No row matches.";
    if (!kind->fill(&choices, report, &table, &empty_note)) {
        free(table.rows.items);
        return false;
    }
    size_t left_out = pi_apply_view(&table, view);
    if (view->format == PI_FORMAT_JSON) {
        write_json(kind, report, &table, empty_note, stream);
    } else if (view->format == PI_FORMAT_CSV) {
        pi_table_write_csv(&table, stream);
    } else if (table.rows.count == 0) {
        if (kind->write_heading && kind->extras.wants_memory)
            kind->write_heading(report, stream);
        fprintf(stream, "%s\n", empty_note);
    } else {
        if (kind->write_heading)
            kind->write_heading(report, stream);
        pi_write_viewed_rows(&table, view, left_out, stream);
        if (kind->write_footing)
            kind->write_footing(&choices, report, &table, view->style, stream);
    }
    free(table.rows.items);
    return true;
}
