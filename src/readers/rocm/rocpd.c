/*
 * rocprofv3's database. Each process writes a set of tables whose names end in its guid; the plain
 * names are views of them all. Tables without a suffix may hold several guids.
 */
#include "readers/rocm/rocpd.h"

#include "base/text.h"
#include "readers/rocm/readers.h"

#define TIMED_COLUMNS "guid,pid,start,end,event_id"

/* The first columns of the three tables of events. */
enum {
    PID = 1,
    START,
    END,
    EVENT,
    OWN
};

static const char *const event_tables[] = {"rocpd_kernel_dispatch", "rocpd_region",
                                           "rocpd_memory_copy"};

static uint16_t process_of(struct pi_rocpd *rocpd, pi_row row)
{
    int64_t id = pi_rocpd_id(rocpd, row, PID);
    uint32_t process = pi_mapped_id(&rocpd->processes, id, PI_NONE);
    if (process != PI_NONE)
        return (uint16_t)process;
    if (sqlite3_value_type(row[PID]) == SQLITE_NULL && rocpd->processes.keys.count == 1)
        return (uint16_t)rocpd->processes.values.items[0];
    process = pi_rocm_new_process(rocpd->timeline->builder, pi_cell_whole(row, PID, 0));
    pi_rocm_map(rocpd->timeline, &rocpd->processes, id, process);
    return (uint16_t)process;
}

static struct pi_rocm_agent agent_of(const struct pi_rocpd *rocpd, pi_row row, int column)
{
    return pi_rocm_find_agent(&rocpd->agents, pi_rocpd_id(rocpd, row, column),
                              pi_cell_whole(row, column, -1));
}

static struct pi_rocm_work work_of(struct pi_rocpd *rocpd, pi_row row)
{
    const struct pi_rocpd_event *event = pi_rocpd_event(rocpd, row, EVENT);
    return (struct pi_rocm_work){.start = pi_cell_whole(row, START, INT64_MIN),
                                 .end = pi_cell_whole(row, END, INT64_MIN),
                                 .correlation = event ? event->correlation : 0,
                                 .process = process_of(rocpd, row)};
}

static bool take_dispatch(void *context, pi_row row)
{
    enum {
        AGENT = OWN,
        KERNEL,
        STREAM,
        QUEUE,
        LDS,
        GRID,
        GROUP = GRID + 3
    };
    struct pi_rocpd *rocpd = context;
    struct pi_builder *builder = rocpd->timeline->builder;
    int64_t grid[3];
    int64_t group[3];
    for (int i = 0; i < 3; i++) {
        grid[i] = pi_cell_whole(row, GRID + i, 0);
        group[i] = pi_cell_whole(row, GROUP + i, 0);
    }
    struct pi_rocm_agent agent = agent_of(rocpd, row, AGENT);
    int64_t symbol = pi_rocpd_id(rocpd, row, KERNEL);
    struct pi_rocm_work kernel = work_of(rocpd, row);
    kernel.name = pi_rocm_text_as_kernel(builder, &rocpd->kernels, symbol);
    kernel.size = pi_rocm_blocks(grid, group);
    kernel.stream = pi_json_stream(pi_cell_whole(row, STREAM, 0), pi_cell_whole(row, QUEUE, 0));
    kernel.device = agent.device.id;
    const struct pi_rocpd_event *event =
        rocpd->counts.count > 0 ? pi_rocpd_event(rocpd, row, EVENT) : NULL;
    if (event && event->last_count != PI_NONE) {
        struct pi_metrics metrics;
        pi_clear_metrics(&metrics);
        for (uint32_t i = event->last_count; i != PI_NONE; i = rocpd->counts.items[i].previous)
            pi_amd_add(&metrics, rocpd->counts.items[i].metric, rocpd->counts.items[i].value);
        pi_rocm_add_counters(builder, &kernel, &metrics, &agent.hardware,
                             pi_rocm_dispatch_of(grid, group,
                                                 pi_mapped_id(&rocpd->registers, symbol, 0),
                                                 pi_cell_whole(row, LDS, 0)));
    }
    return pi_rocm_add_work(rocpd->timeline, kernel);
}

static bool take_copy(void *context, pi_row row)
{
    enum {
        NAME = OWN,
        FROM,
        TO,
        SIZE,
        STREAM
    };
    struct pi_rocpd *rocpd = context;
    struct pi_rocm_work copy = work_of(rocpd, row);
    copy.size = pi_cell_whole(row, SIZE, 0);
    copy.direction =
        pi_rocm_direction_of(pi_rocm_text(&rocpd->strings, pi_rocpd_id(rocpd, row, NAME)));
    pi_rocm_place_copy(&copy, agent_of(rocpd, row, FROM).device.id,
                       agent_of(rocpd, row, TO).device.id, pi_cell_whole(row, STREAM, -1));
    rocpd->has_copies = true;
    return pi_rocm_add_work(rocpd->timeline, copy);
}

static bool take_region(void *context, pi_row row)
{
    enum {
        NAME = OWN,
        THREAD
    };
    struct pi_rocpd *rocpd = context;
    struct pi_rocm_call call = {
        .when = {pi_cell_whole(row, START, INT64_MIN), pi_cell_whole(row, END, INT64_MIN),
                 pi_rocm_process_id(rocpd->timeline->builder, process_of(rocpd, row)),
                 pi_cell_whole(row, THREAD, 0)}};
    const struct pi_rocpd_event *event = pi_rocpd_event(rocpd, row, EVENT);
    if (event) {
        call.correlation = event->correlation;
        call.request = event->request;
        call.domain = event->domain;
    }
    const char *label = pi_rocm_text(&rocpd->labels, pi_rocpd_id(rocpd, row, EVENT));
    return pi_rocm_add_call(rocpd->timeline, call,
                            label ? label
                                  : pi_rocm_text(&rocpd->strings, pi_rocpd_id(rocpd, row, NAME)));
}

static void read_set(struct pi_rocm_timeline *timeline, struct pi_database *database,
                     const char *suffix)
{
    struct pi_rocpd rocpd = {.timeline = timeline, .database = database, .suffix = suffix};
    uint64_t held_before = timeline->held_bytes;
    bool is_indexed = pi_rocpd_index(&rocpd);
    uint64_t index_bytes = timeline->held_bytes - held_before;
    /* The arguments are the largest table, and only copies gain from them. */
    if (is_indexed &&
        pi_rocpd_read(&rocpd, "rocpd_kernel_dispatch",
                      TIMED_COLUMNS ",agent_id,kernel_id,stream_id,queue_id,group_segment_size,"
                                    "grid_size_x,grid_size_y,grid_size_z,"
                                    "workgroup_size_x,workgroup_size_y,workgroup_size_z",
                      take_dispatch) &&
        pi_rocpd_read(&rocpd, "rocpd_memory_copy",
                      TIMED_COLUMNS ",name_id,src_agent_id,dst_agent_id,size,stream_id",
                      take_copy) &&
        (!rocpd.has_copies || pi_rocpd_index_arguments(&rocpd)))
        pi_rocpd_read(&rocpd, "rocpd_region", TIMED_COLUMNS ",name_id,tid", take_region);
    pi_rocpd_deinit(&rocpd);
    timeline->held_bytes -= index_bytes;
}

/* What follows the name of a table of events; or NULL for another table. */
static const char *suffix_of(const char *table)
{
    for (size_t i = 0; i < PI_COUNT(event_tables); i++) {
        size_t length = strlen(event_tables[i]);
        if (pi_starts_with(table, event_tables[i]) && (!table[length] || table[length] == '_'))
            return table + length;
    }
    return NULL;
}

static bool probe_tables(struct pi_database *database)
{
    for (size_t i = 0; i < database->tables.count; i++)
        if (suffix_of(database->tables.items[i]))
            return true;
    return false;
}

static struct pi_error *read_tables(struct pi_database *database, struct pi_builder *builder)
{
    struct pi_rocm_timeline timeline = {.builder = builder};
    struct pi_id_map seen = {0};
    for (size_t i = 0; i < database->tables.count && !builder->failure; i++) {
        const char *suffix = suffix_of(database->tables.items[i]);
        int64_t key = suffix ? (int64_t)pi_hash_bytes(suffix, strlen(suffix)) : 0;
        if (suffix && !pi_mapped_id(&seen, key, false) && pi_map_id(builder, &seen, key, true))
            read_set(&timeline, database, suffix);
    }
    pi_id_map_deinit(&seen);
    pi_rocm_finish(&timeline);
    return pi_rocm_check_events(builder->profile);
}

const struct pi_reader pi_reader_rocpd = {
    .name = "rocpd", .probe_tables = probe_tables, .read_tables = read_tables};
