#include "report/tables/tables.h"

const struct pi_option pi_steps_table_options[] = {
    {"sort", "step|duration|compute|communication|copy|idle", "the order (default: step)"},
    {"class", "step|prefill|decode|mixed", "only steps of this class"},
    {"status", "steady|slow|warm-up|cut-off|unselected", "only steps with this status"},
    {"critical-path", NULL, "show what each step's critical path is made of"},
    {0},
};

enum column {
    RANK,
    DEVICE,
    STEP,
    CLASS,
    STATUS,
    DURATION,
    COMPUTE,
    COMMUNICATION,
    COPY,
    IDLE,
    CAUSE,
    BATCH_SIZE,
    PATH
};

static bool passes(const struct pi_choices *choices, const char *option, const char *value)
{
    const char *wanted = pi_chosen(choices, option);
    return !wanted || strcmp(wanted, value) == 0;
}

static struct pi_row row_of(const struct pi_summary *summary, const struct pi_track *track,
                            size_t index)
{
    const struct pi_step *step = &summary->steps[index];
    const struct pi_usage *usage = &track->steps[index];
    struct pi_row row = {{[RANK] = pi_number_cell(summary->origin.rank),
                          [STEP] = pi_number_cell(step->number),
                          [CLASS] = {.text = pi_step_class_name(step->kind)},
                          [STATUS] = {.text = pi_step_status_name(step->status)},
                          [DURATION] = pi_number_cell(step->end - step->start)}};
    if (step->batch_size > 0)
        row.cells[BATCH_SIZE] = pi_number_cell(step->batch_size);
    for (int part = 0; step->has_path && part < PI_PATH_COUNT; part++)
        row.cells[PATH + part] = pi_number_cell(step->path_ns[part]);
    if (summary->is_host_only)
        return row;
    row.cells[DEVICE] = pi_number_cell(track->id);
    row.cells[COMPUTE] = pi_number_cell(usage->ns[PI_PART_COMPUTE]);
    row.cells[COMMUNICATION] = pi_number_cell(usage->ns[PI_PART_COMMUNICATION]);
    row.cells[COPY] = pi_number_cell(usage->ns[PI_PART_COPY]);
    row.cells[IDLE] = pi_number_cell(pi_usage_idle(usage));
    int cause = pi_usage_main_cause(usage);
    row.cells[CAUSE].text = usage->ns[cause] > 0 ? pi_part_name(cause) : NULL;
    return row;
}

static bool fill(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note)
{
    size_t ranks = report->overview.rank_count;
    *table = (struct pi_table){
        .columns = {{"rank", ranks > 1 ? "rank" : NULL, PI_COLUMN_ID},
                    {"device", report->devices.count > ranks ? "GPU" : NULL, PI_COLUMN_ID},
                    {"step", "step", PI_COLUMN_ID},
                    {"class", report->steps.main_class != PI_STEP_PLAIN ? "class" : NULL,
                     PI_COLUMN_TEXT},
                    {"status", "status", PI_COLUMN_TEXT},
                    {"duration_ns", "duration", PI_COLUMN_DURATION},
                    {"compute_ns", "compute", PI_COLUMN_DURATION},
                    {"exposed_communication_ns", "comms", PI_COLUMN_DURATION},
                    {"exposed_copy_ns", "copy", PI_COLUMN_DURATION},
                    {"idle_ns", "idle", PI_COLUMN_DURATION},
                    {"main_idle_cause", "idle for", PI_COLUMN_TEXT},
                    {"batch_size", report->steps.batches.count > 0 ? "batch" : NULL, PI_COLUMN_ID},
                    {"critical_host_ns", "host", PI_COLUMN_DURATION},
                    {"critical_compute_ns", "compute", PI_COLUMN_DURATION},
                    {"critical_communication_ns", "comms", PI_COLUMN_DURATION},
                    {"critical_copy_ns", "copy", PI_COLUMN_DURATION},
                    {"critical_latency_ns", "latency", PI_COLUMN_DURATION}},
        .column_count = PATH + PI_PATH_COUNT};
    bool shows_path = pi_chosen(choices, "critical-path");
    for (size_t c = shows_path ? COMPUTE : PATH;
         c < (shows_path ? BATCH_SIZE : table->column_count); c++)
        table->columns[c].heading = NULL;
    if (!report->steps.source)
        *empty_note =
            "This profile has no repeating steps. --range NAME makes a step of each range.";
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t cell = 0; cell < summary->step_count * summary->track_count; cell++) {
            struct pi_row row = row_of(summary, &summary->tracks[cell % summary->track_count],
                                       cell / summary->track_count);
            if (passes(choices, "class", row.cells[CLASS].text) &&
                passes(choices, "status", row.cells[STATUS].text) && !PI_PUSH(&table->rows, row))
                return false;
        }
    }
    size_t sort = pi_chosen_position(choices, "sort");
    return sort == 0 || pi_table_sort(table, DURATION + sort - 1);
}

const struct pi_table_kind pi_steps_table = {
    .name = "steps",
    .options = pi_steps_table_options,
    .fill = fill,
};
