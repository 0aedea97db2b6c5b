#include "job/roofline.h"

#include "base/text.h"
#include "report/screen.h"
#include "report/tables/tables.h"

/* Shorter calls are bound by latency, whatever their arithmetic. */
#define SHORTEST_BOUND_CALL (5 * PI_US)

const struct pi_option pi_roofline_table_options[] = {
    {"sort", "time|count|tflops|bandwidth|peak", "the order (default: time)"},
    {"operator", "TEXT", "only operators whose name contains this"},
    {0},
};

enum column {
    TOTAL,
    CALLS,
    TFLOPS,
    BANDWIDTH,
    OF_PEAK,
    LIMIT,
    TYPE,
    OPERATOR,
    SHAPE,
    FLOPS,
    BYTES
};

static struct pi_row row_of(const struct pi_roofline_row *own)
{
    double ns = (double)pi_max(own->total_ns, 1);
    double calls = (double)own->calls;
    struct pi_row row = {{[TOTAL] = pi_number_cell(own->total_ns),
                          [CALLS] = pi_number_cell(own->calls),
                          [BANDWIDTH] = pi_real_cell(own->bytes / ns),
                          [TYPE] = {.text = pi_precision_name(own->precision)},
                          [OPERATOR] = {.text = own->operator_name},
                          [SHAPE] = {.text = own->shape},
                          [BYTES] = pi_number_cell((int64_t)(own->bytes / calls))}};
    if (own->flops > 0) {
        row.cells[TFLOPS] = pi_real_cell(own->flops / ns / 1e3);
        row.cells[FLOPS] = pi_number_cell((int64_t)pi_at_most(own->flops / calls, 9e18));
    }
    /* With only one of the two peaks, either may be the limit. */
    if (!own->lacks_peak && own->moving_ns > 0) {
        row.cells[OF_PEAK] = pi_real_cell(pi_at_least(own->computing_ns, own->moving_ns) / ns);
        row.cells[LIMIT].text = own->total_ns < own->calls * SHORTEST_BOUND_CALL ? "latency"
                                : own->computing_ns > own->moving_ns             ? "compute"
                                                                                 : "memory";
    }
    return row;
}

static struct pi_row counted_row_of(const struct pi_kernel_match *own)
{
    const struct pi_counted_kernel *kernel = &own->kernel;
    struct pi_roofline_point point = pi_roofline_point_of(kernel);
    enum pi_kernel_limit limit = pi_limit_of(kernel);
    return (struct pi_row){{[TOTAL] = pi_number_cell(own->total_ns),
                            [CALLS] = pi_number_cell(own->count),
                            [TFLOPS] = pi_real_cell(point.tflops),
                            [BANDWIDTH] = pi_real_cell(point.gb_per_s),
                            [OF_PEAK] = pi_real_cell(pi_busiest_of(kernel, PI_ALL_USES)),
                            [LIMIT] = {.text = pi_kernel_limit_name(limit)},
                            [OPERATOR] = {.text = kernel->name},
                            [FLOPS] = pi_rounded_cell(point.flops),
                            [BYTES] = pi_rounded_cell(kernel->values[PI_COUNTER_DRAM_BYTES])}};
}

static bool fill(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note)
{
    *table = (struct pi_table){.columns = {{"total_ns", "time", PI_COLUMN_DURATION},
                                           {"count", "calls", PI_COLUMN_COUNT},
                                           {"tflops", "TFLOPS", PI_COLUMN_RATE},
                                           {"gb_per_s", "GB/s", PI_COLUMN_RATE},
                                           {"of_peak", "of peak", PI_COLUMN_SHARE},
                                           {"limit", "limit", PI_COLUMN_TEXT},
                                           {"type", "type", PI_COLUMN_TEXT},
                                           {"operator", "operator", PI_COLUMN_TEXT},
                                           {"shape", "shape", PI_COLUMN_TEXT},
                                           {"flops", NULL, PI_COLUMN_COUNT},
                                           {"bytes", NULL, PI_COLUMN_COUNT}},
                               .column_count = BYTES + 1};
    const char *wanted = pi_chosen(choices, "operator");
    pi_roofline_rows rows;
    bool succeeded = pi_make_roofline(report, &rows);
    /* Without operators' shapes, counters place the kernels themselves. */
    for (size_t i = 0; rows.count == 0 && i < report->matches.count && succeeded; i++)
        if (!wanted || pi_contains_ignoring_case(report->matches.items[i].kernel.name, wanted))
            succeeded = PI_PUSH(&table->rows, counted_row_of(&report->matches.items[i]));
    if (rows.count == 0 && report->matches.count > 0)
        table->columns[OPERATOR].type = PI_COLUMN_KERNEL;
    else if (rows.count == 0)
        *empty_note =
            report->devices.count == 0
                ? "This profile shows no GPU work."
                : "No operator has the shapes for a roofline. Capture with\n  "
                  "torch.profiler.profile(record_shapes=True)\nor give the kernels' counters.";
    for (size_t i = 0; i < rows.count && succeeded; i++)
        if (rows.items[i].calls > 0 &&
            (!wanted || pi_contains_ignoring_case(rows.items[i].operator_name, wanted)))
            succeeded = PI_PUSH(&table->rows, row_of(&rows.items[i]));
    free(rows.items);
    return succeeded && pi_table_sort(table, pi_chosen_position(choices, "sort"));
}

static const struct pi_peaks *peaks_of(const struct pi_report *report)
{
    static const struct pi_peaks unknown;
    for (size_t i = 0; i < report->summaries.count; i++)
        if (report->summaries.items[i].track_count > 0)
            return &report->summaries.items[i].tracks[0].peaks;
    return &unknown;
}

static void write_heading(const struct pi_report *report, FILE *stream)
{
    const struct pi_peaks *peaks = peaks_of(report);
    struct pi_line rates = {0};
    if (peaks->fp16 > 0)
        pi_line_add(&rates, "%g TFLOPS in 16 bits, %g in 32", peaks->fp16, peaks->fp32);
    if (peaks->bandwidth > 0)
        pi_line_join(&rates, ", ", "%g GB/s", peaks->bandwidth);
    if (rates.length == 0)
        fputs(
            "This GPU's peaks are not known: give --gpu, or --peak-tflops and --peak-bandwidth.\n",
            stream);
    else
        fprintf(stream, "Peaks%s%s: %s.\n", peaks->name ? " of " : "",
                peaks->name ? peaks->name : "", rates.text);
    if (rates.length > 0 && (peaks->fp16 <= 0 || peaks->bandwidth <= 0))
        fprintf(stream, "The other peak is not known: give --peak-%s.\n",
                peaks->fp16 <= 0 ? "tflops" : "bandwidth");
    if (report->overview.flop_share > 0)
        fprintf(stream, "FLOP utilisation: %s of the peak, over the whole window.\n",
                pi_format_percent(report->overview.flop_share).text);
    if (report->overview.costed_share > 0 && report->overview.costed_share < 0.99)
        fprintf(stream, "Shapes give the FLOPs of %s of the time in products.\n",
                pi_format_percent(report->overview.costed_share).text);
    fputc('\n', stream);
}

static void put_heading(struct pi_json_writer *json, const struct pi_report *report)
{
    pi_json_put_string(json, "gpu", peaks_of(report)->name);
    pi_put_flop_share(json, report);
}

const struct pi_table_kind pi_roofline_table = {
    .name = "roofline",
    .options = pi_roofline_table_options,
    .fill = fill,
    .extras = {.skips_rules = true},
    .write_heading = write_heading,
    .put_heading = put_heading,
};
