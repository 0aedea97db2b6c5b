/* One file of rocprofv3's CSV. */
#include "base/number.h"
#include "base/text.h"
#include "readers/rocm/rocprofv3_csv.h"

enum column {
    START,
    END,
    GUID,
    PROCESS,
    THREAD,
    CORRELATION,
    STREAM,
    QUEUE,
    AGENT,
    KERNEL,
    GRID,
    GROUP = GRID + 3,
    DIRECTION = GROUP + 3,
    FROM,
    TO,
    BYTES,
    DOMAIN,
    FUNCTION,
    COLUMNS,
};

static const char *const column_names[COLUMNS] = {
    [START] = "Start_Timestamp",
    [END] = "End_Timestamp",
    [GUID] = "Guid",
    [PROCESS] = "Process_Id|Pid",
    [THREAD] = "Thread_Id|Tid",
    [CORRELATION] = "Correlation_Id",
    [STREAM] = "Stream_Id",
    [QUEUE] = "Queue_Id",
    [AGENT] = "Agent_Id",
    [KERNEL] = "Kernel_Name",
    [GRID] = "Grid_Size_X",
    "Grid_Size_Y",
    "Grid_Size_Z",
    [GROUP] = "Workgroup_Size_X",
    "Workgroup_Size_Y",
    "Workgroup_Size_Z",
    [DIRECTION] = "Direction",
    [FROM] = "Source_Agent_Id",
    [TO] = "Destination_Agent_Id",
    [BYTES] = "Bytes|Size",
    [DOMAIN] = "Domain",
    [FUNCTION] = "Function",
};

struct table {
    struct pi_rocprofv3_files *files;
    struct pi_csv csv;
    int columns[COLUMNS];
};

static const char *text_in(const struct table *table, int column)
{
    return pi_csv_cell(&table->csv, table->columns[column]);
}

static int64_t whole_in(const struct table *table, int column, int64_t otherwise)
{
    return pi_rocm_cell(&table->csv, table->columns[column], otherwise);
}

/* From "4", "Agent 4", "GPU 0" or "CPU 0". */
static int32_t device_in(const struct table *table, enum column column)
{
    const char *text = text_in(table, column);
    int64_t number = pi_whole_or(text + strcspn(text, "0123456789"), -1);
    if (number < 0 || pi_starts_with(text, "CPU"))
        return PI_ROCM_NO_DEVICE;
    return pi_starts_with(text, "GPU")
               ? pi_rocm_count(number)
               : pi_rocm_find_agent(&table->files->agents, number, number).device.id;
}

/* Only calls give their process's id. The lowest thread's is the same as a rule, and tells the
 * files of one process from another's. */
static uint16_t process_in(const struct table *table)
{
    struct pi_rocprofv3_files *files = table->files;
    struct pi_builder *builder = files->timeline.builder;
    const char *guid = text_in(table, GUID);
    int64_t key = (int64_t)pi_hash_bytes(guid, strlen(guid));
    int64_t pid = whole_in(table, PROCESS, 0) & UINT32_MAX;
    int64_t id = pid ? pid : whole_in(table, THREAD, 0) & UINT32_MAX;
    uint16_t process = (uint16_t)pi_mapped_id(&files->processes, key, 0);
    if (!process) {
        process = pi_rocm_new_process(builder, id);
        pi_rocm_map(&files->timeline, &files->processes, key, process);
    }
    if (process && !files->has_pid[process] && id) {
        int64_t *known = &builder->processes.items[process - 1].id;
        int64_t low = *known & UINT32_MAX;
        *known += (pid || !low ? id : pi_min(id, low)) - low;
    }
    /* The spans bear the id, so it must stay. */
    files->has_pid[process] |= pid || table->columns[FUNCTION] >= 0;
    return process;
}

static bool add_kernel(const struct table *table, struct pi_rocm_work kernel)
{
    struct pi_rocm_timeline *timeline = &table->files->timeline;
    int64_t grid[3];
    int64_t group[3];
    for (int i = 0; i < 3; i++) {
        grid[i] = whole_in(table, GRID + i, 0);
        group[i] = whole_in(table, GROUP + i, 0);
    }
    kernel.name = pi_rocm_kernel_name(timeline->builder, text_in(table, KERNEL));
    kernel.size = pi_rocm_blocks(grid, group);
    kernel.stream = pi_json_stream(whole_in(table, STREAM, 0), whole_in(table, QUEUE, 0));
    kernel.device = device_in(table, AGENT);
    return pi_rocm_add_work(timeline, kernel);
}

static bool add_copy(const struct table *table, struct pi_rocm_work copy)
{
    copy.size = whole_in(table, BYTES, 0);
    copy.direction = pi_rocm_direction_of(text_in(table, DIRECTION));
    pi_rocm_place_copy(&copy, device_in(table, FROM), device_in(table, TO),
                       whole_in(table, STREAM, -1));
    return pi_rocm_add_work(&table->files->timeline, copy);
}

static bool add_call(const struct table *table, struct pi_rocm_work row)
{
    struct pi_rocm_timeline *timeline = &table->files->timeline;
    struct pi_rocm_call call = {.when = {row.start, row.end,
                                         pi_rocm_process_id(timeline->builder, row.process),
                                         whole_in(table, THREAD, 0)},
                                .correlation = row.correlation,
                                .domain = pi_rocm_domain_of(text_in(table, DOMAIN))};
    table->files->has_hip_calls |= call.domain == PI_ROCM_HIP;
    return pi_rocm_add_call(timeline, call, text_in(table, FUNCTION));
}

struct pi_error *pi_rocprofv3_read_rows(struct pi_rocprofv3_files *files, struct pi_source *source)
{
    struct table table = {.files = files};
    struct pi_rocm_times times = {0};
    struct pi_error *error = pi_csv_open(&table.csv, source, PI_ROCPROFV3_TIMES);
    if (error) {
        pi_csv_close(&table.csv);
        return error;
    }
    for (int i = 0; i < COLUMNS; i++)
        table.columns[i] = pi_csv_column(&table.csv, column_names[i]);
    for (bool goes_on = true; goes_on && pi_csv_next(&table.csv);) {
        struct pi_rocm_work row = {.start = pi_rocm_read_time(&times, text_in(&table, START)),
                                   .end = pi_rocm_read_time(&times, text_in(&table, END)),
                                   .correlation = whole_in(&table, CORRELATION, 0)};
        if (row.start == INT64_MIN || row.end == INT64_MIN) {
            files->timeline.builder->profile->damage.lost_events++;
            continue;
        }
        row.process = process_in(&table);
        if (row.start > 0 && row.end >= row.start) {
            files->start = files->start ? pi_min(files->start, row.start) : row.start;
            files->end = pi_max(files->end, row.end);
        }
        goes_on = table.columns[FUNCTION] >= 0    ? add_call(&table, row)
                  : table.columns[DIRECTION] >= 0 ? add_copy(&table, row)
                                                  : add_kernel(&table, row);
    }
    return pi_rocm_close_csv(&table.csv, &times, &files->timeline.builder->profile->damage);
}

static const char *named_cell(const struct pi_csv *csv, const char *column)
{
    return pi_csv_cell(csv, pi_csv_column(csv, column));
}

void pi_rocprofv3_read_agents(struct pi_rocprofv3_files *files, struct pi_source *source)
{
    struct pi_builder *builder = files->timeline.builder;
    struct pi_csv csv;
    struct pi_error *error = pi_csv_open(&csv, source, "Agent_Type,Logical_Node_Id|Node_Id");
    /* The rows are in order of their nodes, as are the ordinals. */
    for (int32_t gpus = 0; !error && !builder->failure && pi_csv_next(&csv);) {
        int64_t id = pi_whole_or(named_cell(&csv, "Logical_Node_Id|Node_Id"), -1);
        struct pi_rocm_agent agent = {.device.id = PI_ROCM_NO_DEVICE};
        if (strcmp(named_cell(&csv, "Agent_Type"), "GPU") == 0) {
            struct pi_rocm_agent known = pi_rocm_find_agent(&files->agents, id, -1);
            agent.device = (struct pi_profile_device){
                .id = known.device.id == PI_ROCM_NO_DEVICE ? gpus++ : known.device.id,
                .processors = pi_rocm_count(pi_whole_or(named_cell(&csv, "Cu_Count"), 0)),
                .memory = pi_max(pi_whole_or(named_cell(&csv, "Local_Mem_Size"), 0), 0),
                .bus = pi_rocm_bus(pi_whole_or(named_cell(&csv, "Domain"), -1),
                                   pi_whole_or(named_cell(&csv, "Location_Id"), 0))};
            pi_rocm_name_agent(builder, &agent, named_cell(&csv, "Product_Name"),
                               named_cell(&csv, "Name"));
        }
        pi_rocm_add_agent(&files->timeline, &files->agents, id, agent);
    }
    pi_error_destroy(error);
    pi_error_destroy(pi_csv_close(&csv));
}
