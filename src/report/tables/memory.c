#include <inttypes.h>

#include "report/screen.h"
#include "report/tables/tables.h"

const struct pi_option pi_memory_table_options[] = {
    {"host", NULL, "the host's memory, which is the default only without a GPU's"},
    {0},
};

static bool fill(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note)
{
    size_t devices = 0;
    size_t all = 0;
    for (size_t i = 0; i < report->summaries.count; i++)
        for (size_t k = 0; k < report->summaries.items[i].memory_count; k++, all++)
            devices += report->summaries.items[i].memory[k].device >= 0;
    bool shows_host = devices == 0 || pi_chosen(choices, "host");
    *table = (struct pi_table){
        .columns = {{"rank", report->overview.rank_count > 1 ? "rank" : NULL, PI_COLUMN_ID},
                    {"device", !shows_host && devices > report->summaries.count ? "GPU" : NULL,
                     PI_COLUMN_ID},
                    {"bytes", "at peak", PI_COLUMN_BYTES},
                    {"share", "share", PI_COLUMN_SHARE},
                    {"count", "blocks", PI_COLUMN_COUNT},
                    {"operator", "operator", PI_COLUMN_TEXT},
                    {"source", "source", PI_COLUMN_TEXT}},
        .column_count = 7};
    *empty_note = all > 0 ? "The profile does not tell which blocks hold the peak."
                          : "This profile has no memory events. Capture with\n  "
                            "torch.profiler.profile(profile_memory=True, with_stack=True)";
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->memory_count; k++) {
            const struct pi_memory_use *use = &summary->memory[k];
            for (size_t h = 0; (use->device < 0) == shows_host && h < use->holder_count; h++) {
                const struct pi_holder *holder = &use->holders[h];
                struct pi_row row = {
                    {pi_number_cell(summary->origin.rank),
                     {.number = use->device, .has_number = use->device >= 0},
                     pi_number_cell(holder->bytes),
                     pi_real_cell(pi_share(holder->bytes, use->peak)),
                     {.number = holder->count, .has_number = !holder->is_older},
                     {.text = holder->is_older ? "(before the recording)" : holder->operator_name},
                     {.text = holder->source}}};
                if (!PI_PUSH(&table->rows, row))
                    return false;
            }
        }
    }
    return pi_table_sort(table, 2);
}

static void write_use(const struct pi_report *report, const struct pi_summary *summary,
                      const struct pi_memory_use *use, FILE *stream)
{
    struct pi_line line = {0};
    if (report->overview.rank_count > 1)
        pi_line_add(&line, "Rank %" PRId64, summary->origin.rank);
    if (use->device < 0)
        pi_line_join(&line, ", ", "Host");
    else
        pi_line_join(&line, ", ", "GPU %" PRId64, use->device);
    pi_line_add(&line, ": peak %s%s", pi_format_bytes(use->peak).text,
                use->is_relative ? " above the recording's start" : " allocated");
    if (use->peak_step >= 0)
        pi_line_add(&line, " in step %" PRId64, use->peak_step);
    if (use->reserved > 0)
        pi_line_add(&line, "; %s reserved", pi_format_bytes(use->reserved).text);
    if (use->reserved > 0 && use->capacity > 0)
        pi_line_add(&line, " of %s", pi_format_bytes(use->capacity).text);
    if (use->has_growth && use->growth == 0)
        pi_line_add(&line, "; no growth from step to step");
    else if (use->has_growth)
        pi_line_add(&line, "; %s by %s a step", use->growth > 0 ? "grows" : "shrinks",
                    pi_format_bytes(llabs(use->growth)).text);
    pi_line_add(&line, ".");
    pi_write_wrapped(stream, line.text, 0, PI_SCREEN_WIDTH);
}

static void write_heading(const struct pi_report *report, FILE *stream)
{
    bool any = false;
    for (size_t i = 0; i < report->summaries.count; i++) {
        for (size_t k = 0; k < report->summaries.items[i].memory_count; k++) {
            write_use(report, &report->summaries.items[i], &report->summaries.items[i].memory[k],
                      stream);
            any = true;
        }
    }
    fputs(any ? "\n" : "", stream);
}

static void put_heading(struct pi_json_writer *json, const struct pi_report *report)
{
    pi_json_open(json, "devices", '[');
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->memory_count; k++) {
            const struct pi_memory_use *use = &summary->memory[k];
            pi_json_open(json, NULL, '{');
            pi_json_put_integer(json, "rank", summary->origin.rank);
            pi_json_put_integer_or_null(json, "device", use->device, use->device >= 0);
            pi_json_put_integer(json, "peak_bytes", use->peak);
            pi_json_put_boolean(json, "relative", use->is_relative);
            pi_json_put_integer_or_null(json, "peak_step", use->peak_step, use->peak_step >= 0);
            pi_json_put_integer_or_null(json, "reserved_bytes", use->reserved, use->reserved >= 0);
            pi_json_put_integer_or_null(json, "capacity_bytes", use->capacity, use->capacity >= 0);
            pi_json_put_integer_or_null(json, "growth_bytes_per_step", use->growth,
                                        use->has_growth);
            pi_json_close(json, '}');
        }
    }
    pi_json_close(json, ']');
}

const struct pi_table_kind pi_memory_table = {
    .name = "memory",
    .options = pi_memory_table_options,
    .fill = fill,
    .extras = {.skips_rules = true, .wants_memory = true},
    .write_heading = write_heading,
    .put_heading = put_heading,
};
