#include "report/ceilings.h"

#define NO_COUNTS                                                                                  \
    "No region has counts of its operations and bytes. Declare them inside it:\n"                  \
    "  pi_counter_add(\"flops_fp64\", 2 * n); pi_counter_add(\"bytes\", 24 * n);\n"                \
    "In Python that is measure.count(). Or, where the CPU has counters, run with\n"                \
    "  PROFILEINSIGHT_COMPONENTS=PAPI_FP_OPS,PAPI_L3_TCM"

enum column {
    NAME,
    UNIT,
    ONE,
    ONE_READING,
    ALL,
    ALL_READING,
    SIZE
};

static struct pi_cell rate_cell(double rate)
{
    return pi_real_cell(rate > 0 ? rate : NAN);
}

static bool tabulate(const struct pi_ceilings *ceilings, struct pi_table *table)
{
    *table = (struct pi_table){.columns = {{"ceiling", "ceiling", PI_COLUMN_TEXT},
                                           {"unit", "unit", PI_COLUMN_TEXT},
                                           {"one_thread", "1 thread", PI_COLUMN_RATE},
                                           {"one_thread_read", "reading", PI_COLUMN_RATE},
                                           {"all_threads", NULL, PI_COLUMN_RATE},
                                           {"all_threads_read", NULL, PI_COLUMN_RATE},
                                           {"bytes", "size", PI_COLUMN_BYTES}},
                               .column_count = SIZE + 1};
    bool succeeded = true;
    for (size_t i = 0; i < PI_FLOAT_TYPE_COUNT; i++)
        succeeded &=
            PI_PUSH(&table->rows, (struct pi_row){{[NAME] = {.text = pi_float_type_names[i]},
                                                   [UNIT] = {.text = "GFLOPS"},
                                                   [ONE] = rate_cell(ceilings->one.gflops[i]),
                                                   [ALL] = rate_cell(ceilings->all.gflops[i])}});
    for (size_t i = 0; i < PI_LEVEL_COUNT; i++) {
        const struct pi_level_rates *one = &ceilings->one.levels[i];
        const struct pi_level_rates *all = &ceilings->all.levels[i];
        struct pi_row row = {{{.text = pi_level_names[i]},
                              {.text = "GB/s"},
                              rate_cell(one->gb_per_s),
                              rate_cell(one->read_gb_per_s),
                              rate_cell(all->gb_per_s),
                              rate_cell(all->read_gb_per_s),
                              pi_rounded_cell(one->bytes > 0 ? one->bytes : NAN)}};
        succeeded &= !pi_has_level(ceilings, i) || PI_PUSH(&table->rows, row);
    }
    return succeeded;
}

static void write_ceilings(const struct pi_ceilings *ceilings, struct pi_table table,
                           struct pi_style style, FILE *stream)
{
    struct pi_line line = {0};
    pi_line_add(&line, "Ceilings of %s", *ceilings->host ? ceilings->host : "an unnamed machine");
    if (*ceilings->cpu)
        pi_line_add(&line, " · %s", ceilings->cpu);
    if (*ceilings->kernels)
        pi_line_add(&line, " · %s kernels", ceilings->kernels);
    pi_write_wrapped(stream, line.text, 0, style.width);
    fputc('\n', stream);
    struct pi_line all = {0};
    pi_line_add(&all, "%d threads", (int)ceilings->threads);
    table.columns[ALL].heading = ceilings->threads > 1 ? all.text : NULL;
    table.columns[ALL_READING].heading = ceilings->threads > 1 ? "reading" : NULL;
    pi_table_write_text(&table, style, stream);
    double bandwidth = ceilings->all.levels[PI_MEMORY_LEVEL].gb_per_s;
    if (bandwidth > 0)
        fprintf(stream,
                "\nOn %s, memory is the roof under %.3g FLOP/byte in fp64, and %.3g in fp32.\n",
                ceilings->threads > 1 ? all.text : "1 thread",
                ceilings->all.gflops[PI_FLOAT_64] / bandwidth,
                ceilings->all.gflops[PI_FLOAT_32] / bandwidth);
}

static void write_json(const struct pi_roofline_view *view, const struct pi_table *table,
                       FILE *stream)
{
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    pi_put_ceilings(&json, view->ceilings);
    pi_put_forest(&json, view->forest, SIZE_MAX);
    pi_put_table(&json, table, NO_COUNTS);
    pi_json_close(&json, '}');
}

bool pi_render_ceilings(const struct pi_roofline_view *view, FILE *stream)
{
    enum pi_format format = view->table.format;
    struct pi_table ceilings;
    struct pi_tree_table regions = {.unit = "", .indent = format == PI_FORMAT_TEXT ? "" : NULL};
    regions.is_out_of_memory = !tabulate(view->ceilings, &ceilings);
    size_t left_out = 0;
    if (view->placement) {
        pi_tabulate_placement(view->placement, view->sort, &regions);
        left_out = pi_apply_view(&regions.table, &view->table);
    }
    const struct pi_table *table = view->placement ? &regions.table : &ceilings;
    bool succeeded = !regions.is_out_of_memory;
    if (succeeded && format == PI_FORMAT_JSON) {
        write_json(view, table, stream);
    } else if (succeeded && format == PI_FORMAT_CSV) {
        pi_table_write_csv(table, stream);
    } else if (succeeded) {
        write_ceilings(view->ceilings, ceilings, view->table.style, stream);
        if (view->placement)
            fputs(table->rows.count > 0 ? "\n" : "\n" NO_COUNTS "\n", stream);
        if (view->placement && table->rows.count > 0)
            pi_write_viewed_rows(table, &view->table, left_out, stream);
    }
    free(ceilings.rows.items);
    pi_tree_table_deinit(&regions);
    return succeeded;
}
