#include "export/page.h"

#include "export/page_data.h"
#include "report/comparison.h"

/* Bytes that each part may take, shared by the runs. With web/ itself they stay under 10 MB. */
#define TIMELINES_ROOM 5400000
#define REPORT_ROOM 500000
#define TABLE_ROOM 160000
#define CHART_ROOM 350000

#define MOST_ROWS 2000
#define MOST_LISTED 64
#define PLACE_WIDTH 120

/* The report's long lists keep their first items, and the devices that have a timeline. */
static bool put_report(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_exhibits *exhibits = context;
    struct pi_report brief = *exhibits->report;
    size_t *counts[] = {
        &brief.summaries.count,       &brief.sides.files.count,     &brief.steps.slow.count,
        &brief.steps.set_aside.count, &brief.matches.count,         &brief.steps.batches.count,
        &brief.healths.count,         &brief.cluster.traffic.count, &brief.cluster.member_count};
    for (size_t i = 0; i < PI_COUNT(counts); i++)
        *counts[i] = pi_min_size(*counts[i], most);
    struct pi_job_device *devices = PI_NEW_ARRAY(struct pi_job_device, brief.devices.count);
    size_t count = 0;
    for (size_t i = 0; devices && i < brief.devices.count; i++) {
        bool is_shown = false;
        for (size_t k = 0; k < exhibits->ranks.count; k++)
            is_shown |= exhibits->ranks.items[k] == brief.devices.items[i].device.rank;
        if (count < (is_shown ? 2 * most : most))
            devices[count++] = brief.devices.items[i];
    }
    brief.devices.items = devices;
    brief.devices.count = count;
    bool succeeded = devices && pi_render_json(&brief, json->stream);
    free(devices);
    return succeeded;
}

static void put_share_of(struct pi_json_writer *json, const char *name, const char *words,
                         double share)
{
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "name", name);
    pi_json_put_string(json, "words", words);
    pi_json_put_share(json, "share", share);
    pi_json_close(json, '}');
}

static bool put_overview(struct pi_json_writer *json, void *context, size_t most)
{
    (void)most;
    const struct pi_report *report = ((const struct pi_exhibits *)context)->report;
    const struct pi_overview *overview = &report->overview;
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "device_name", overview->device_name);
    pi_json_put_integer(json, "device_count", (int64_t)overview->device_count);
    pi_json_put_integer(json, "rank_count", (int64_t)overview->rank_count);
    pi_json_put_integer(
        json, "input_count",
        (int64_t)(report->summaries.count - report->lacks_timeline + report->sides.files.count));
    pi_json_put_boolean(json, "is_host", report->has_host);
    pi_json_put_boolean(json, "lacks_timeline", report->lacks_timeline);
    pi_json_put_boolean(json, "is_healthy",
                        report->plan.diagnosis && !report->plan.misfit &&
                            report->plan.findings.count == 0 && report->bound == PI_BOUND_DEVICE &&
                            !report->has_late_rank);
    pi_json_put_integer(json, "period_ns", overview->period_ns);
    pi_json_put_integer(json, "start_up_ns", overview->start_up_ns);
    if (overview->flop_share > 0)
        pi_json_put_share(json, "flop_share", overview->flop_share);
    else
        pi_json_put_string(json, "flop_share", NULL);
    pi_json_open(json, "parts", '[');
    for (int part = 0; part < PI_PART_COUNT; part++)
        put_share_of(json, pi_part_name(part), pi_part_words(part, report->has_host),
                     overview->shares[part]);
    pi_json_close(json, ']');
    pi_json_open(json, "classes", '[');
    for (enum pi_kernel_class kind = 0; kind < PI_CLASS_COUNT; kind++)
        put_share_of(json, pi_kernel_class_name(kind), pi_kernel_class_words(kind),
                     overview->class_shares[kind]);
    pi_json_close(json, ']');
    pi_json_close(json, '}');
    return true;
}

static bool put_roofs(struct pi_json_writer *json, void *context, size_t most)
{
    (void)most;
    const struct pi_summary *first = ((const struct pi_exhibits *)context)->report->summaries.items;
    struct pi_peaks peaks = first->track_count > 0 ? first->tracks[0].peaks : (struct pi_peaks){0};
    const struct {
        const char *type;
        double peak;
    } roofs[] = {{"fp64", peaks.fp64}, {"fp32", peaks.fp32}, {"tf32", peaks.tf32},
                 {"fp16", peaks.fp16}, {"bf16", peaks.bf16}, {"fp8", peaks.fp8}};
    if (peaks.bandwidth <= 0) {
        pi_json_put_string(json, NULL, NULL);
        return true;
    }
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "gpu", peaks.name);
    pi_json_put_share(json, "gb_per_s", peaks.bandwidth);
    pi_json_open(json, "tflops", '[');
    for (size_t i = 0; i < PI_COUNT(roofs); i++) {
        if (roofs[i].peak <= 0)
            continue;
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "type", roofs[i].type);
        pi_json_put_share(json, "peak", roofs[i].peak);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_json_close(json, '}');
    return true;
}

static bool put_notes(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_exhibits *exhibits = context;
    pi_json_open(json, NULL, '[');
    for (size_t i = 0; i < pi_min_size(exhibits->notes.count, most); i++)
        pi_json_put_string(json, NULL, exhibits->notes.items[i]);
    pi_json_close(json, ']');
    return true;
}

static bool put_table(struct pi_json_writer *json, void *context, size_t most)
{
    static const char *const types[] = {"text",  "kernel", "id",   "count",  "duration", "change",
                                        "bytes", "share",  "rate", "growth", "ratio"};
    const struct pi_table *table = context;
    if (table->rows.count == 0) {
        pi_json_put_string(json, NULL, NULL);
        return true;
    }
    pi_json_open(json, NULL, '{');
    pi_json_put_integer(json, "row_count", (int64_t)table->rows.count);
    pi_json_open(json, "columns", '[');
    for (size_t c = 0; c < table->column_count; c++) {
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "key", table->columns[c].key);
        pi_json_put_string(json, "heading", table->columns[c].heading);
        pi_json_put_string(json, "type", types[table->columns[c].type]);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_json_open(json, "rows", '[');
    for (size_t r = 0; r < pi_min_size(table->rows.count, most); r++) {
        const struct pi_cell *cells = table->rows.items[r].cells;
        pi_json_open(json, NULL, '{');
        for (size_t c = 0; c < table->column_count; c++) {
            pi_put_cell(json, &table->columns[c], &cells[c]);
            if (table->columns[c].type == PI_COLUMN_KERNEL && cells[c].text)
                pi_json_put_string(json, "short", pi_short_kernel_name(cells[c].text).text);
        }
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_json_close(json, '}');
    return true;
}

static bool put_text(struct pi_json_writer *json, void *context, size_t most)
{
    (void)most;
    pi_json_put_string(json, NULL, *(char *)context ? context : NULL);
    return true;
}

static bool put_comparison(struct pi_json_writer *json, void *context, size_t most)
{
    struct pi_comparison brief = *(const struct pi_comparison *)context;
    for (enum pi_split split = PI_SPLIT_OPERATORS; split < PI_SPLIT_COUNT; split++)
        brief.splits[split].count = pi_min_size(brief.splits[split].count, most);
    pi_json_open(json, NULL, '{');
    bool succeeded = pi_put_comparison(json, &brief);
    pi_json_put_string(json, "summary", pi_describe_change(&brief).text);
    const pi_shifts *whole = ((const struct pi_comparison *)context)->splits;
    pi_json_open(json, "row_counts", '{');
    pi_json_put_integer(json, "operators", (int64_t)whole[PI_SPLIT_OPERATORS].count);
    pi_json_put_integer(json, "kernels", (int64_t)whole[PI_SPLIT_KERNELS].count);
    pi_json_close(json, '}');
    pi_json_open(json, "short_kernels", '[');
    const pi_shifts *kernels = &brief.splits[PI_SPLIT_KERNELS];
    for (size_t i = 0; i < kernels->count; i++)
        pi_json_put_string(
            json, NULL,
            pi_short_kernel_name(kernels->items[i].name ? kernels->items[i].name : "").text);
    pi_json_close(json, ']');
    pi_json_close(json, '}');
    return succeeded;
}

static void write_list(FILE *stream, const char *key, const struct pi_fragments *fragments)
{
    fprintf(stream, ",\"%s\":[", key);
    for (size_t i = 0; i < fragments->list.count; i++)
        fprintf(stream, "%s%s", i ? "," : "", fragments->list.items[i].text);
    fputc(']', stream);
}

static bool write_findings(FILE *stream, const struct pi_exhibits *exhibits)
{
    const struct pi_plan *plan = &exhibits->report->plan;
    bool succeeded = true;
    fputs(",\"findings\":[", stream);
    for (size_t i = 0; succeeded && i < plan->findings.count; i++) {
        struct pi_line place = pi_describe_place(&plan->findings.items[i].lead.place, PLACE_WIDTH);
        const char *members = exhibits->focuses[i].members.text;
        succeeded = pi_write_fragment(stream, i ? ",{\"place\":" : "{\"place\":", put_text,
                                      place.text, 1, 0);
        fprintf(stream, ",%s",
                members ? members + 1 : "\"focus\":null,\"activities\":null,\"calls\":null}");
    }
    fputc(']', stream);
    return succeeded;
}

static bool write_run(FILE *stream, const struct pi_subject *run, size_t run_count)
{
    static const struct {
        const char *before;
        pi_fragment_writer *write;
        size_t most;
        size_t room;
    } parts[] = {{"{\"report\":", put_report, MOST_LISTED, REPORT_ROOM},
                 {",\"overview\":", put_overview, 1, 0},
                 {",\"roofs\":", put_roofs, 1, 0},
                 {",\"notes\":", put_notes, MOST_LISTED, TABLE_ROOM},
                 {",\"flame\":", pi_put_flame, 5000, CHART_ROOM},
                 {",\"step_times\":", pi_put_step_times, 5000, CHART_ROOM},
                 {",\"heat\":", pi_put_heat, 128 * PI_KIB, CHART_ROOM},
                 {",\"telemetry\":", pi_put_telemetry, 600, CHART_ROOM}};
    struct pi_exhibits exhibits = {.timelines.room = TIMELINES_ROOM / run_count,
                                   .memory.room = CHART_ROOM / run_count};
    bool succeeded = pi_gather_exhibits(run->details, &exhibits);
    for (size_t i = 0; succeeded && i < PI_COUNT(parts); i++)
        succeeded = pi_write_fragment(stream, parts[i].before, parts[i].write, &exhibits,
                                      parts[i].most, parts[i].room / run_count);
    succeeded = succeeded && write_findings(stream, &exhibits);
    write_list(stream, "memory", &exhibits.memory);
    write_list(stream, "timelines", &exhibits.timelines);
    for (size_t i = 0; succeeded && i < PI_TABLE_COUNT; i++) {
        struct pi_table table = run->tables[i].table;
        fprintf(stream, "%s\"%s\":", i ? "," : ",\"tables\":{", run->tables[i].name);
        succeeded =
            pi_write_fragment(stream, "", put_table, &table,
                              pi_min_size(table.rows.count, MOST_ROWS), TABLE_ROOM / run_count);
    }
    fputs("}}", stream);
    pi_exhibits_deinit(&exhibits);
    return succeeded;
}

struct page {
    const struct pi_subject *runs;
    const struct pi_comparison *comparison;
};

static bool write_data(FILE *stream, const void *context)
{
    const struct page *page = context;
    const struct pi_subject *runs = page->runs;
    fputs("\"runs\":[", stream);
    if (!page->comparison)
        return write_run(stream, runs, 1) && (fputs("],\"diff\":null", stream), true);
    struct pi_comparison own = *page->comparison;
    return write_run(stream, &runs[0], 2) && (fputc(',', stream), write_run(stream, &runs[1], 2)) &&
           pi_write_fragment(stream, "],\"diff\":", put_comparison, &own, MOST_ROWS, TABLE_ROOM);
}

static bool write_text(FILE *stream, const void *context)
{
    const struct page *page = context;
    struct pi_style style = {.has_bars = true, .width = PI_SCREEN_WIDTH};
    return page->comparison ? pi_render_comparison_text(page->comparison, style, stream)
                            : pi_render_text(page->runs->details->report, style, stream);
}

struct pi_error *pi_write_page(const struct pi_subject *runs,
                               const struct pi_comparison *comparison, FILE *stream)
{
    struct pi_line change = comparison ? pi_describe_change(comparison) : (struct pi_line){0};
    return pi_fill_page(comparison ? change.text : runs->details->report->verdict, write_text,
                        write_data, &(struct page){runs, comparison}, stream);
}
