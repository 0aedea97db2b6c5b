/* The records in rocprofv3's JSON. */
#include "base/number.h"
#include "base/text.h"
#include "readers/rocm/rocprofv3_json.h"

enum slot {
    KIND,
    OPERATION,
    THREAD,
    CORRELATION,
    START,
    END,
    STREAM,
    AGENT,
    QUEUE,
    KERNEL,
    LDS,
    GROUP,
    GRID,
    FROM,
    TO,
    BYTES,
    ARGUMENTS,
    DISPATCH,
    COUNTS,
};

static const struct pi_json_field fields[] = {
    {"kind", KIND, false},
    {"operation", OPERATION, false},
    {"thread_id", THREAD, false},
    {"correlation_id", CORRELATION, false},
    {"start_timestamp", START, false},
    {"end_timestamp", END, false},
    {"stream_id", STREAM, false},
    {"agent_id", AGENT, true},
    {"queue_id", QUEUE, true},
    {"kernel_id", KERNEL, true},
    {"group_segment_size", LDS, true},
    {"workgroup_size", GROUP, true},
    {"grid_size", GRID, true},
    {"src_agent_id", FROM, false},
    {"dst_agent_id", TO, false},
    {"bytes", BYTES, false},
    {"args", ARGUMENTS, false},
    {"dispatch_data", DISPATCH, false},
    {"records", COUNTS, false},
};

const struct pi_json_schema pi_rocprofv3_schema = {fields, PI_COUNT(fields), "dispatch_info"};

static struct pi_json_value value_in(const struct pi_json_record *record, enum slot slot)
{
    return pi_json_get(record, slot) ? record->values[slot] : (struct pi_json_value){0};
}

static int64_t whole_in(const struct pi_json_record *record, enum slot slot, int64_t otherwise)
{
    return pi_json_whole(value_in(record, slot), otherwise);
}

static int64_t handle_in(const struct pi_json_record *record, enum slot slot)
{
    return pi_json_whole_at(value_in(record, slot), "handle", -1);
}

static int64_t correlation_in(const struct pi_json_record *record)
{
    return pi_json_whole_at(value_in(record, CORRELATION), "internal", 0);
}

static struct pi_rocm_agent agent_in(const struct pi_rocprofv3_run *run,
                                     const struct pi_json_record *record, enum slot slot)
{
    int64_t handle = handle_in(record, slot);
    return pi_rocm_find_agent(&run->agents, handle, handle);
}

static void read_sizes(struct pi_json_value object, int64_t sizes[3])
{
    sizes[0] = sizes[1] = sizes[2] = 0;
    for (struct pi_json_value key, value; pi_json_next(&object, &key, &value);)
        if (key.length == 1 && *key.text >= 'x' && *key.text <= 'z')
            sizes[*key.text - 'x'] = pi_json_whole(value, 0);
}

static const char *operation_in(const struct pi_rocprofv3_run *run,
                                const struct pi_json_record *record)
{
    return pi_rocm_text(&run->operations,
                        pi_rocm_pair(whole_in(record, KIND, -1), whole_in(record, OPERATION, -1)));
}

static struct pi_rocm_work work_in(const struct pi_rocprofv3_run *run,
                                   const struct pi_json_record *record)
{
    return (struct pi_rocm_work){.start = whole_in(record, START, INT64_MIN),
                                 .end = whole_in(record, END, INT64_MIN),
                                 .correlation = correlation_in(record),
                                 .process = run->process};
}

/* With `metrics`, its counters instead of its place on the timeline. */
static bool add_kernel(struct pi_rocprofv3_run *run, const struct pi_json_record *record,
                       const struct pi_metrics *metrics)
{
    struct pi_builder *builder = run->timeline->builder;
    int64_t grid[3];
    int64_t group[3];
    read_sizes(value_in(record, GRID), grid);
    read_sizes(value_in(record, GROUP), group);
    struct pi_rocm_agent agent = agent_in(run, record, AGENT);
    int64_t symbol = whole_in(record, KERNEL, -1);
    struct pi_rocm_work kernel = work_in(run, record);
    kernel.name = pi_rocm_text_as_kernel(builder, &run->kernels, symbol);
    kernel.size = pi_rocm_blocks(grid, group);
    kernel.stream = pi_json_stream(handle_in(record, STREAM), pi_max(handle_in(record, QUEUE), 0));
    kernel.device = agent.device.id;
    if (!metrics)
        return pi_rocm_add_work(run->timeline, kernel);
    return pi_rocm_add_counters(builder, &kernel, metrics, &agent.hardware,
                                pi_rocm_dispatch_of(grid, group,
                                                    pi_mapped_id(&run->registers, symbol, 0),
                                                    whole_in(record, LDS, 0)));
}

static bool add_copy(struct pi_rocprofv3_run *run, const struct pi_json_record *record)
{
    /* By operation, for a file that is cut off before it names them. */
    static const enum pi_copy_direction directions[] = {
        PI_COPY_UNKNOWN, PI_COPY_HOST_TO_HOST, PI_COPY_HOST_TO_DEVICE, PI_COPY_DEVICE_TO_HOST,
        PI_COPY_DEVICE_TO_DEVICE};
    struct pi_rocm_work copy = work_in(run, record);
    copy.size = whole_in(record, BYTES, 0);
    const char *name = operation_in(run, record);
    uint64_t operation = (uint64_t)whole_in(record, OPERATION, 0);
    copy.direction = !name && operation < PI_COUNT(directions) ? directions[operation]
                                                               : pi_rocm_direction_of(name);
    pi_rocm_place_copy(&copy, agent_in(run, record, FROM).device.id,
                       agent_in(run, record, TO).device.id, handle_in(record, STREAM));
    return pi_rocm_add_work(run->timeline, copy);
}

static bool add_call(struct pi_rocprofv3_run *run, const struct pi_json_record *record,
                     bool is_range)
{
    struct pi_rocm_call call = {
        .when = {whole_in(record, START, INT64_MIN), whole_in(record, END, INT64_MIN),
                 pi_rocm_process_id(run->timeline->builder, run->process),
                 whole_in(record, THREAD, 0)},
        .correlation = correlation_in(record),
        .domain = (enum pi_rocm_domain)pi_mapped_id(&run->domains, whole_in(record, KIND, -1),
                                                    is_range ? PI_ROCM_RANGE : PI_ROCM_BY_NAME)};
    const char *name =
        is_range ? pi_rocm_text(&run->labels, call.correlation) : operation_in(run, record);
    if (call.domain == PI_ROCM_IGNORED)
        return true;
    struct pi_json_value arguments = value_in(record, ARGUMENTS);
    struct pi_json_value argument;
    while (name && pi_starts_with(name, "hipMemcpy") && pi_json_next(&arguments, NULL, &argument)) {
        const char *key = pi_json_text(pi_json_at(argument, "name"), &run->buffers[0]);
        const char *value = pi_json_text(pi_json_at(argument, "value"), &run->buffers[1]);
        if (!key || !value)
            return pi_rocm_allocated(run->timeline, false);
        pi_rocm_note_argument(&call.request, key, value);
    }
    return pi_rocm_add_call(run->timeline, call, name);
}

/* NAN for what is no number. */
static double number_of(struct pi_json_value value)
{
    char text[64] = "";
    double number;
    if (value.text && value.length < sizeof text)
        memcpy(text, value.text, value.length);
    return pi_parse_number(text, '.', &number) ? number : NAN;
}

static bool add_counters(struct pi_rocprofv3_run *run, const struct pi_json_record *record)
{
    struct pi_json_value text = value_in(record, DISPATCH);
    struct pi_json_record dispatch;
    const char *at = text.text;
    if (!at || text.type != PI_JSON_COMPOSITE || *at != '{' ||
        pi_json_parse_object(run->scanner, &at, at + text.length, &dispatch) != PI_SCAN_OK) {
        run->timeline->builder->profile->damage.lost_events++;
        return true;
    }
    struct pi_metrics metrics;
    pi_clear_metrics(&metrics);
    struct pi_json_value counts = value_in(record, COUNTS);
    for (struct pi_json_value count; pi_json_next(&counts, NULL, &count);) {
        uint32_t metric =
            pi_mapped_id(&run->metrics, pi_json_whole_at(count, "counter_id.handle", -1), PI_NONE);
        double value = number_of(pi_json_at(count, "value"));
        if (metric != PI_NONE && isfinite(value))
            pi_amd_add(&metrics, (int)metric, value);
    }
    return add_kernel(run, &dispatch, &metrics);
}

bool pi_rocprofv3_add_record(struct pi_rocprofv3_run *run, enum pi_rocprofv3_section section,
                             const struct pi_json_record *record)
{
    if (!run->process)
        run->process = pi_rocm_new_process(run->timeline->builder, run->pid);
    switch (section) {
    case PI_ROCPROFV3_KERNELS: return add_kernel(run, record, NULL);
    case PI_ROCPROFV3_COPIES: return add_copy(run, record);
    case PI_ROCPROFV3_COUNTERS: return add_counters(run, record);
    default: return add_call(run, record, section == PI_ROCPROFV3_RANGES);
    }
}
