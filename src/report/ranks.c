#include "report/ranks.h"

#include "rules/job_case.h"

static double excess_of(const struct pi_member *member)
{
    if (member->typical)
        return member->typical->own_ns > 0 ? member->own_ns / member->typical->own_ns - 1 : NAN;
    return member->slowness > 0 ? member->slowness - 1 : NAN;
}

/* A rank without collectives has only its budget. */
static struct pi_row plain_row_of(const struct pi_summary *summary)
{
    struct pi_row row = {{[PI_RANK_NUMBER] = pi_number_cell(summary->origin.rank),
                          [PI_RANK_HOST] = {.text = summary->host_name}}};
    int64_t steps = summary->step_count == 0;
    for (size_t i = 0; i < summary->step_count; i++)
        steps += pi_step_counts(&summary->steps[i]);
    if (summary->track_count == 0 || summary->lacks_timeline || steps == 0)
        return row;
    const struct pi_track *track = pi_main_track(&(struct pi_member){.summary = summary});
    row.cells[PI_RANK_STEP] = pi_number_cell(pi_usage_window(&track->usage) / steps);
    row.cells[PI_RANK_DEVICE] =
        summary->is_host_only ? (struct pi_cell){0} : pi_number_cell(track->id);
    return row;
}

static struct pi_row row_of(const struct pi_member *member)
{
    struct pi_row row = plain_row_of(member->summary);
    if (!member->own)
        return row;
    row.cells[PI_RANK_STEP] = pi_rounded_cell(member->step_ns);
    row.cells[PI_RANK_OWN] = pi_rounded_cell(member->own_ns);
    row.cells[PI_RANK_EXCESS] = pi_real_cell(excess_of(member));
    row.cells[PI_RANK_SLOWNESS] = pi_real_cell(member->slowness > 0 ? member->slowness : NAN);
    row.cells[PI_RANK_PEERS] = pi_number_cell(member->peer_class);
    if (member->collectives > 0) {
        row.cells[PI_RANK_WAIT] = pi_rounded_cell(member->wait_ns);
        row.cells[PI_RANK_LAST] =
            pi_real_cell(pi_share((int64_t)member->times_last, (int64_t)member->collectives));
        row.cells[PI_RANK_OFFSET] = pi_number_cell(member->offset);
    }
    return row;
}

bool pi_tabulate_ranks(const struct pi_report *report, struct pi_table *table)
{
    *table = (struct pi_table){.columns = {{"rank", "rank", PI_COLUMN_ID},
                                           {"excess", "vs peers", PI_COLUMN_GROWTH},
                                           {"own_ns", "own time", PI_COLUMN_DURATION},
                                           {"wait_ns", "waiting", PI_COLUMN_DURATION},
                                           {"step_ns", "step", PI_COLUMN_DURATION},
                                           {"last_share", "last", PI_COLUMN_SHARE},
                                           {"kernel_slowness", "kernels", PI_COLUMN_RATIO},
                                           {"peer_class", "kind", PI_COLUMN_ID},
                                           {"host", "host", PI_COLUMN_TEXT},
                                           {"device", NULL, PI_COLUMN_ID},
                                           {"clock_offset_ns", NULL, PI_COLUMN_CHANGE}},
                               .column_count = PI_RANK_COLUMNS};
    const struct pi_cluster *cluster = &report->cluster;
    for (size_t i = 0; i < cluster->member_count; i++)
        if (!PI_PUSH(&table->rows, row_of(&cluster->members[i])))
            return false;
    return pi_table_sort(table, PI_RANK_EXCESS);
}

bool pi_tabulate_collectives(const struct pi_report *report, struct pi_table *table)
{
    *table = (struct pi_table){.columns = {{"operation", "operation", PI_COLUMN_TEXT},
                                           {"bytes", "size", PI_COLUMN_BYTES},
                                           {"count", "count", PI_COLUMN_COUNT},
                                           {"wait_ns", "waiting", PI_COLUMN_DURATION},
                                           {"transfer_ns", "transfer", PI_COLUMN_DURATION},
                                           {"bus_gb_per_s", "bus GB/s", PI_COLUMN_RATE},
                                           {"ranks", "ranks", PI_COLUMN_COUNT},
                                           {"first_rank", "from", PI_COLUMN_ID},
                                           {"last_rank", "to", PI_COLUMN_ID},
                                           {"group", "group", PI_COLUMN_TEXT}},
                               .column_count = 10};
    const struct pi_cluster *cluster = &report->cluster;
    for (size_t i = 0; i < cluster->traffic.count; i++) {
        const struct pi_traffic *own = &cluster->traffic.items[i];
        const struct pi_group *group = &cluster->groups.items[own->group];
        struct pi_row row = {{{.text = pi_operation_name(own->operation)},
                              pi_rounded_cell(own->bytes > 0 ? (double)own->bytes : NAN),
                              pi_number_cell((int64_t)own->count),
                              pi_rounded_cell(own->wait_ns),
                              pi_rounded_cell(own->transfer_ns),
                              pi_real_cell(own->bus_rate > 0 ? own->bus_rate : NAN),
                              pi_number_cell(group->present),
                              pi_number_cell(group->first_rank),
                              pi_number_cell(group->last_rank),
                              {.text = group->name}}};
        if (!PI_PUSH(&table->rows, row))
            return false;
    }
    return true;
}

/* Each host once, by its first rank; a rank without a known host stands for itself. */
static bool put_clocks(struct pi_json_writer *json, const struct pi_cluster *cluster)
{
    struct pi_keys clocks = {.key_size = 2 * sizeof(uint64_t)};
    bool succeeded = true;
    pi_json_open(json, "clocks", '[');
    for (const struct pi_member *member = cluster->members;
         succeeded && member < cluster->members + cluster->member_count; member++) {
        const struct pi_summary *summary = member->summary;
        const uint64_t key[] = {
            summary->origin.host,
            (uint64_t)(summary->origin.host ? member->offset : summary->origin.rank)};
        size_t known = clocks.count;
        succeeded = member->collectives == 0 || pi_keys_add(&clocks, key) != PI_NONE;
        if (clocks.count == known)
            continue;
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "host", summary->host_name);
        pi_json_put_integer(json, "rank", summary->origin.rank);
        pi_json_put_integer(json, "offset_ns", member->offset);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_keys_deinit(&clocks);
    return succeeded;
}

bool pi_put_communication(struct pi_json_writer *json, const struct pi_report *report)
{
    const struct pi_cluster *cluster = &report->cluster;
    if (cluster->traffic.count == 0) {
        pi_json_put_string(json, "communication", NULL);
        return true;
    }
    pi_json_open(json, "communication", '{');
    pi_json_put_share(json, "matched", cluster->matched_share);
    pi_json_put_share(json, "replay_error", cluster->replay_error);
    pi_json_put_boolean(json, "replayed_together", cluster->fits);
    pi_json_put_integer_or_null(json, "clock_residual_ns", cluster->residual_ns,
                                cluster->residual_ns >= 0);
    struct pi_table table;
    bool succeeded = pi_tabulate_collectives(report, &table) && put_clocks(json, cluster);
    pi_table_put_rows(&table, json, "collectives");
    free(table.rows.items);
    pi_json_close(json, '}');
    return succeeded;
}

struct pi_line pi_describe_matching(const struct pi_report *report)
{
    const struct pi_cluster *cluster = &report->cluster;
    struct pi_line line = {0};
    if (cluster->traffic.count == 0)
        return line;
    int64_t furthest = 0;
    for (size_t i = 0; i < cluster->member_count; i++)
        furthest = pi_max(furthest, llabs(cluster->members[i].offset));
    pi_line_add(&line, "Matched %s of the collectives.",
                pi_format_percent(cluster->matched_share).text);
    if (furthest > 0)
        pi_line_add(&line, " Clocks are corrected by up to %s.", pi_format_duration(furthest).text);
    if (cluster->residual_ns >= 0)
        pi_line_add(&line, " Members end within %s.",
                    pi_format_duration(cluster->residual_ns).text);
    return line;
}

struct pi_line pi_describe_waiting(const struct pi_report *report)
{
    const struct pi_cluster *cluster = &report->cluster;
    struct pi_line line = {0};
    double wait_ns = pi_mean_wait(cluster);
    if (wait_ns > PI_LEAST_SAVING * cluster->baseline)
        pi_line_add(&line, "On average a rank loses %s to waiting for others; `ranks` shows which.",
                    pi_format_duration((int64_t)pi_at_most(wait_ns, 1e18)).text);
    return line;
}
