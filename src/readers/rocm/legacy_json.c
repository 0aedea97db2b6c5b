/* Legacy rocprof's results.json: a Chrome trace, whose arguments are the rows of its tables. */
#include "readers/rocm/legacy_json.h"

#include "base/json_members.h"
#include "base/text.h"
#include "readers/rocm/legacy.h"
#include "readers/rocm/readers.h"
#include "readers/traces/chrome_stream.h"

/* The trace's processes. */
enum lane {
    RANGE_LANE = 0,
    COPY_LANE = 1,
    HIP_LANE = 2,
    FIRST_GPU_LANE = 6,
    FIRST_BARRIER_LANE = FIRST_GPU_LANE + 512,
};

enum slot {
    PHASE,
    TITLE,
    LANE,
    ROW,
    MICROSECONDS,
    DURATION,
    ARROW,
    START,
    END,
    PID,
    THREAD,
    NAME,
    KERNEL_NAME,
    ARGUMENTS,
    DEVICE,
    QUEUE,
    WORK_ITEMS,
    GROUP_SIZE,
};

static const struct pi_json_field fields[] = {
    {"ph", PHASE, false},
    {"name", TITLE, false},
    {"pid", LANE, false},
    {"tid", ROW, false},
    {"ts", MICROSECONDS, false},
    {"dur", DURATION, false},
    {"id", ARROW, false},
    {"BeginNs", START, true},
    {"EndNs", END, true},
    {"pid", PID, true},
    {"tid", THREAD, true},
    {"Name", NAME, true},
    {"KernelName", KERNEL_NAME, true},
    {"args", ARGUMENTS, true},
    {"dev-id", DEVICE, true},
    {"gpu-id", DEVICE, true},
    {"queue-id", QUEUE, true},
    {"grd", WORK_ITEMS, true},
    {"wgr", GROUP_SIZE, true},
};

static int64_t whole_in(const struct pi_json_record *event, enum slot slot, int64_t otherwise)
{
    int64_t value;
    return pi_json_integer(pi_json_get(event, slot), &value) ? value : otherwise;
}

static uint32_t lane_of(const struct pi_json_record *event)
{
    return (uint32_t)pi_rocm_pair(whole_in(event, LANE, 0), whole_in(event, ROW, 0));
}

/* The nanoseconds where they are given, since the microseconds are cut short. */
static bool read_times(const struct pi_json_record *event, int64_t *start, int64_t *end)
{
    int64_t duration = 0;
    if (!pi_json_integer(pi_json_get(event, START), start) ||
        !pi_json_integer(pi_json_get(event, END), end)) {
        if (!pi_json_fixed_point(pi_json_get(event, MICROSECONDS), 3, start) ||
            !pi_json_fixed_point(pi_json_get(event, DURATION), 3, &duration))
            return false;
        *end = *start + duration;
    }
    return *start >= 0 && *end >= *start && *end - *start <= PI_LONGEST_PROFILE;
}

static bool draft_arrow(const struct pi_json_record *event, bool is_tail, struct pi_batch *batch)
{
    struct pi_span span = {.thread = whole_in(event, ROW, 0),
                           .id = pi_fold_id(whole_in(event, ARROW, -1)),
                           .sequence = lane_of(event),
                           .kind = is_tail ? PI_DRAFT_ARROW_TAIL : PI_DRAFT_ARROW_HEAD};
    if (!pi_json_fixed_point(pi_json_get(event, MICROSECONDS), 3, &span.start) ||
        (is_tail && whole_in(event, LANE, 0) != HIP_LANE))
        return true;
    span.end = span.start;
    return PI_PUSH(&batch->spans, span);
}

static bool draft_call(struct pi_batch_reader *reader, const struct pi_json_record *event,
                       const struct pi_json_value *name, struct pi_span span,
                       struct pi_batch *batch)
{
    char function[64] = "";
    memcpy(function, name->text, pi_min_size(name->length, sizeof function - 1));
    const struct pi_json_value *arguments = pi_json_get(event, ARGUMENTS);
    if (span.kind == PI_DRAFT_CALL && pi_json_is_string(arguments)) {
        if (!PI_RESERVE(&reader->scratch, (size_t)arguments->length + 1))
            return false;
        memcpy(reader->scratch.items, arguments->text, arguments->length);
        reader->scratch.items[arguments->length] = '\0';
        struct pi_rocm_request request = pi_rocprof_request(function, reader->scratch.items);
        span.sequence = request.direction;
        span.shape = (uint32_t)((uint64_t)request.size >> 32);
        span.types = (uint32_t)request.size;
    }
    span.process = whole_in(event, PID, 0) & UINT32_MAX;
    span.thread = whole_in(event, THREAD, whole_in(event, ROW, 0));
    span.name = pi_batch_intern(reader, name);
    return span.name != PI_NONE && PI_PUSH(&batch->spans, span);
}

static bool draft_work(struct pi_batch_reader *reader, const struct pi_json_record *event,
                       const struct pi_json_value *name, struct pi_span times,
                       struct pi_batch *batch)
{
    int64_t lane = whole_in(event, LANE, 0);
    bool is_from_hsa =
        pi_json_get(event, KERNEL_NAME) || (lane == COPY_LANE && !pi_json_get(event, DEVICE));
    struct pi_activity work = {
        .start = times.start,
        .end = times.end,
        .size = pi_rocprof_blocks(whole_in(event, WORK_ITEMS, 0), whole_in(event, GROUP_SIZE, 0)),
        .name = pi_batch_intern(reader, name),
        .launch = (uint32_t)whole_in(event, PID, 0),
        .operator_name = is_from_hsa ? PI_ROCPROF_HSA : PI_ROCPROF_HIP,
        .module = lane_of(event),
        .stream = pi_fold_id(whole_in(event, QUEUE, 0)) % PI_ROCM_COPY_ENGINE,
        .device = pi_rocprof_device(whole_in(event, DEVICE, lane - FIRST_GPU_LANE)),
        .kind = lane == COPY_LANE ? PI_ACTIVITY_COPY : PI_ACTIVITY_KERNEL};
    return work.name != PI_NONE && PI_PUSH(&batch->activities, work);
}

static bool draft_event(struct pi_batch_reader *reader, const struct pi_json_record *event,
                        struct pi_batch *batch)
{
    const struct pi_json_value *phase = pi_json_get(event, PHASE);
    if (pi_json_equals(phase, "s") || pi_json_equals(phase, "t"))
        return draft_arrow(event, *phase->text == 's', batch);
    int64_t lane = whole_in(event, LANE, -1);
    if (!pi_json_equals(phase, "X") || (lane > HIP_LANE && lane < FIRST_GPU_LANE) ||
        lane >= FIRST_BARRIER_LANE)
        return true;
    const struct pi_json_value *name = pi_json_get(event, NAME);
    name = name ? name : pi_json_get(event, TITLE);
    struct pi_span span = {.kind = lane == HIP_LANE ? PI_DRAFT_CALL : PI_DRAFT_RANGE};
    if (lane < 0 || !pi_json_is_string(name) || !read_times(event, &span.start, &span.end)) {
        batch->tally.lost_events++;
        return true;
    }
    return lane == HIP_LANE || lane == RANGE_LANE ? draft_call(reader, event, name, span, batch)
                                                  : draft_work(reader, event, name, span, batch);
}

static bool draft_metadata(struct pi_batch_reader *reader, const struct pi_json_value *key,
                           const struct pi_json_value *value, struct pi_builder *draft)
{
    (void)reader;
    return !pi_json_equals(key, "otherData") || pi_rocprof_describe_devices(draft, *value);
}

/* Nothing waits for its turn. */
static struct pi_error *take_deferred(void *context, struct pi_batch *batch)
{
    (void)context;
    (void)batch;
    return NULL;
}

static void add_calls(struct pi_rocprof *rocprof, const struct pi_builder *draft,
                      enum pi_draft_kind kind)
{
    const struct pi_spans *spans = &draft->profile->spans;
    for (size_t i = 0; i < spans->count && !rocprof->timeline.builder->failure; i++) {
        if (spans->kind[i] != kind)
            continue;
        const int64_t *thread = pi_keys_at(&draft->thread_keys, spans->thread[i]);
        struct pi_rocm_call call = {
            .when = {spans->start[i], spans->end[i], thread[0], thread[1]},
            .correlation = (int64_t)i + 1,
            .request = {(int64_t)((uint64_t)spans->shape[i] << 32 | spans->types[i]),
                        (enum pi_copy_direction)spans->sequence[i]},
            .domain = kind == PI_DRAFT_CALL ? PI_ROCM_HIP : PI_ROCM_RANGE};
        pi_rocprof_add_call(rocprof, call, pi_profile_text(draft->profile, spans->name[i]));
    }
}

static void add_work(struct pi_rocprof *rocprof, const struct pi_profile *draft,
                     enum pi_rocprof_tracer tracer)
{
    struct pi_builder *builder = rocprof->timeline.builder;
    for (size_t i = 0; i < draft->activities.count && !builder->failure; i++) {
        const struct pi_activity *row = &draft->activities.items[i];
        const char *name = pi_profile_text(draft, row->name);
        struct pi_rocm_work work = {.start = row->start,
                                    .end = row->end,
                                    .size = row->size,
                                    .correlation = row->correlation,
                                    .stream = row->stream,
                                    .device = row->device};
        if (row->operator_name != tracer ||
            !pi_rocprof_classify(name, row->kind == PI_ACTIVITY_COPY, &work))
            continue;
        work.name = work.kind == PI_ACTIVITY_KERNEL ? pi_rocm_kernel_name(builder, name) : 0;
        pi_rocprof_add_work(rocprof, work, row->launch, tracer);
    }
}

static void copy_draft(const struct pi_builder *draft, struct pi_builder *builder)
{
    struct pi_rocprof rocprof = {.timeline.builder = builder};
    builder->profile->damage = draft->profile->damage;
    builder->profile->holds_secret = draft->profile->holds_secret;
    for (size_t i = 0; i < draft->profile->known_devices.count; i++) {
        struct pi_profile_device device = draft->profile->known_devices.items[i];
        device.name = pi_add_name(builder, pi_profile_text(draft->profile, device.name));
        pi_rocm_allocated(&rocprof.timeline, pi_builder_describe_device(builder, device));
    }
    add_calls(&rocprof, draft, PI_DRAFT_CALL);
    add_calls(&rocprof, draft, PI_DRAFT_RANGE);
    add_work(&rocprof, draft->profile, PI_ROCPROF_HIP);
    add_work(&rocprof, draft->profile, PI_ROCPROF_HSA);
    pi_rocm_finish(&rocprof.timeline);
}

static struct pi_error *read_json(struct pi_source *source, struct pi_builder *builder)
{
    static const struct pi_dialect dialect = {.schema = {fields, PI_COUNT(fields), "args"},
                                              .add_event = draft_event,
                                              .add_metadata = draft_metadata,
                                              .take_deferred = take_deferred};
    struct pi_profile events;
    struct pi_builder draft;
    struct pi_tally tally = {0};
    bool goes_on =
        pi_keep_failure(builder, pi_error_unless_allocated(pi_builder_init(&draft, &events)));
    draft.threads = builder->threads;
    /* The limit allows for the analysis too, and the draft is gone before that. */
    draft.max_memory = builder->max_memory;
    draft.block_size = builder->block_size;
    draft.progress = builder->progress;
    draft.progress_context = builder->progress_context;
    goes_on = goes_on &&
              pi_keep_failure(builder, pi_chrome_read(source, &dialect, &draft, &tally)) &&
              pi_keep_failure(builder, pi_error_unless_allocated(pi_rocprof_follow_arrows(&draft)));
    if (pi_keep_failure(builder, draft.failure) && goes_on)
        copy_draft(&draft, builder);
    draft.failure = NULL;
    pi_builder_deinit(&draft);
    pi_profile_deinit(&events);
    return pi_rocm_check_events(builder->profile);
}

static bool probe(const char *head, size_t size)
{
    return pi_chrome_probe(head, size) && pi_find(head, head + size, "\"BeginNs\"") &&
           pi_find(head, head + size, "\"EndNs\"") && pi_find(head, head + size, "\"traceEvents\"");
}

const struct pi_reader pi_reader_rocprof_json = {
    .name = "rocprof-json", .probe = probe, .read = read_json};
