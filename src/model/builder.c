/* Collects events, within the memory limit. */
#include "model/builder.h"

#include "base/sort.h"
#include "model/arrange.h"

/* Peak bytes for each event, through sorting and analysis. */
#define SPAN_COST 64
#define ACTIVITY_COST 256
#define ALLOCATION_COST 112
#define MARKER_COST 512
/* Kept back for the program itself and one thread's buffers. */
#define FIXED_COST (6 * PI_MIB)
#define MOST_KNOWN_DEVICES 4096

bool pi_builder_init(struct pi_builder *builder, struct pi_profile *profile)
{
    *profile = (struct pi_profile){0};
    *builder = (struct pi_builder){.profile = profile,
                                   .threads = 1,
                                   .max_memory = UINT64_MAX / 4,
                                   .thread_keys = {.key_size = sizeof builder->recent_thread},
                                   .recent_thread_number = PI_NONE,
                                   .horizon = INT64_MAX};
    return pi_strings_init(&profile->strings);
}

void pi_builder_deinit(struct pi_builder *builder)
{
    pi_keys_deinit(&builder->thread_keys);
    free(builder->processes.items);
    pi_error_destroy(builder->failure);
}

void pi_profile_deinit(struct pi_profile *profile)
{
    struct pi_spans *spans = &profile->spans;
    void *arrays[] = {spans->start,
                      spans->end,
                      spans->name,
                      spans->parent,
                      spans->id,
                      spans->sequence,
                      spans->shape,
                      spans->stack,
                      spans->types,
                      spans->arguments,
                      profile->allocations.items,
                      profile->cpu_places.items,
                      spans->thread,
                      spans->kind,
                      profile->threads.items,
                      profile->activities.items,
                      profile->devices.items,
                      profile->markers.items,
                      profile->messages.items,
                      profile->counters.items,
                      profile->samples.items,
                      profile->faults.items,
                      profile->known_devices.items};
    for (size_t i = 0; i < PI_COUNT(arrays); i++)
        free(arrays[i]);
    pi_strings_deinit(&profile->strings);
}

static bool resize_spans(struct pi_builder *builder, size_t total, pi_vector_resizer *resize)
{
    struct pi_spans *spans = &builder->profile->spans;
    const struct {
        void *column;
        size_t item_size;
    } columns[] = {{&spans->start, 8},  {&spans->end, 8},      {&spans->name, 4},
                   {&spans->id, 4},     {&spans->sequence, 4}, {&spans->shape, 4},
                   {&spans->stack, 4},  {&spans->types, 4},    {&spans->arguments, 4},
                   {&spans->thread, 4}, {&spans->kind, 1}};
    size_t capacity = 0;
    for (size_t i = 0; i < PI_COUNT(columns); i++) {
        capacity = builder->span_capacity;
        if (!resize(columns[i].column, &capacity, total, columns[i].item_size))
            return false;
    }
    builder->span_capacity = capacity;
    return true;
}

static bool reserve_spans(struct pi_builder *builder, size_t total)
{
    return total <= builder->span_capacity || resize_spans(builder, total, pi_vector_grow);
}

void pi_builder_trim(struct pi_builder *builder)
{
    struct pi_profile *profile = builder->profile;
    resize_spans(builder, profile->spans.count, pi_vector_trim);
    pi_vector_trim(&profile->activities.items, &profile->activities.capacity,
                   profile->activities.count, PI_ITEM_SIZE(&profile->activities));
}

static void keep_spans_between(struct pi_spans *spans, int64_t earliest, int64_t latest)
{
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->start[i] < earliest || spans->start[i] > latest)
            continue;
        spans->start[kept] = spans->start[i];
        spans->end[kept] = spans->end[i];
        spans->name[kept] = spans->name[i];
        spans->id[kept] = spans->id[i];
        spans->sequence[kept] = spans->sequence[i];
        spans->shape[kept] = spans->shape[i];
        spans->stack[kept] = spans->stack[i];
        spans->types[kept] = spans->types[i];
        spans->arguments[kept] = spans->arguments[i];
        spans->thread[kept] = spans->thread[i];
        spans->kind[kept++] = spans->kind[i];
    }
    spans->count = kept;
}

static size_t event_count(const struct pi_profile *profile)
{
    return profile->spans.count + profile->activities.count + profile->markers.count +
           profile->allocations.count;
}

uint64_t pi_builder_keep_between(struct pi_builder *builder, int64_t earliest, int64_t latest)
{
    struct pi_profile *profile = builder->profile;
    size_t before = event_count(profile);
    keep_spans_between(&profile->spans, earliest, latest);
    size_t activities = 0;
    for (size_t i = 0; i < profile->activities.count; i++) {
        struct pi_activity activity = profile->activities.items[i];
        if (activity.start >= earliest && activity.start <= latest)
            profile->activities.items[activities++] = activity;
    }
    profile->activities.count = activities;
    size_t markers = 0;
    for (size_t i = 0; i < profile->markers.count; i++) {
        struct pi_marker marker = profile->markers.items[i];
        if (marker.start >= earliest && marker.start <= latest)
            profile->markers.items[markers++] = marker;
    }
    profile->markers.count = markers;
    size_t allocations = 0;
    for (size_t i = 0; i < profile->allocations.count; i++) {
        struct pi_allocation allocation = profile->allocations.items[i];
        if (allocation.time >= earliest && allocation.time <= latest)
            profile->allocations.items[allocations++] = allocation;
    }
    profile->allocations.count = allocations;
    builder->event_bytes = profile->spans.count * SPAN_COST + activities * ACTIVITY_COST +
                           markers * MARKER_COST + allocations * ALLOCATION_COST;
    return before - event_count(profile);
}

/* Events may have three quarters of what is not fixed, and names the rest. The shares are apart
 * because the names' size depends on thread timing, and the events that are kept must not. */
static uint64_t name_allowance(const struct pi_builder *builder)
{
    return builder->max_memory > FIXED_COST ? (builder->max_memory - FIXED_COST) / 4 : 0;
}

static uint64_t event_allowance(const struct pi_builder *builder)
{
    /* Row numbers have 32 bits. */
    const uint64_t most = (uint64_t)INT32_MAX * SPAN_COST;
    uint64_t allowance = name_allowance(builder) * 3;
    return allowance < most ? allowance : most;
}

uint64_t pi_builder_spare_memory(const struct pi_builder *builder)
{
    uint64_t allowance = event_allowance(builder);
    return allowance > builder->event_bytes ? allowance - builder->event_bytes : 0;
}

/* Bring the horizon forward, to keep the earliest seven eighths of the events. */
static struct pi_error *shed_latest(struct pi_builder *builder)
{
    struct pi_profile *profile = builder->profile;
    int64_t *starts = PI_NEW_ARRAY(int64_t, event_count(profile));
    if (!starts)
        return pi_error_no_memory();
    size_t count = 0;
    for (size_t i = 0; i < profile->spans.count; i++)
        starts[count++] = profile->spans.start[i];
    for (size_t i = 0; i < profile->activities.count; i++)
        starts[count++] = profile->activities.items[i].start;
    for (size_t i = 0; i < profile->markers.count; i++)
        starts[count++] = profile->markers.items[i].start;
    for (size_t i = 0; i < profile->allocations.count; i++)
        starts[count++] = profile->allocations.items[i].time;
    builder->horizon = pi_select(starts, count, count * 7 / 8) - 1;
    free(starts);
    profile->damage.shed_events += pi_builder_keep_between(builder, INT64_MIN, builder->horizon);
    return NULL;
}

PI_INLINE bool is_shed(struct pi_builder *builder, int64_t start)
{
    builder->profile->damage.shed_events += start > builder->horizon;
    return start > builder->horizon;
}

PI_INLINE struct pi_error *charge(struct pi_builder *builder, uint64_t cost, uint64_t allowance)
{
    builder->event_bytes += cost;
    return PI_UNLIKELY(builder->event_bytes > allowance) ? shed_latest(builder) : NULL;
}

static struct pi_error *check_names(const struct pi_builder *builder)
{
    if (builder->profile->strings.bytes <= name_allowance(builder))
        return NULL;
    return pi_error_create(PI_ERROR_LIMIT, "raise --max-memory, or profile fewer steps",
                           "its names alone pass a quarter of the memory limit");
}

static uint32_t thread_number(struct pi_builder *builder, const struct pi_span *span)
{
    int64_t *key = builder->recent_thread;
    if (key[0] != span->process || key[1] != span->thread ||
        builder->recent_thread_number == PI_NONE) {
        key[0] = span->process;
        key[1] = span->thread;
        builder->recent_thread_number = pi_keys_add(&builder->thread_keys, key);
    }
    return builder->recent_thread_number;
}

struct pi_error *pi_builder_add_spans(struct pi_builder *builder, const struct pi_span *spans,
                                      size_t count)
{
    struct pi_spans *columns = &builder->profile->spans;
    if (!reserve_spans(builder, columns->count + count))
        return pi_error_no_memory();
    uint64_t allowance = event_allowance(builder);
    struct pi_error *error = check_names(builder);
    for (size_t i = 0; i < count && !error; i++) {
        const struct pi_span *span = &spans[i];
        if (is_shed(builder, span->start))
            continue;
        uint32_t thread = thread_number(builder, span);
        if (thread == PI_NONE)
            return pi_error_no_memory();
        size_t row = columns->count++;
        columns->start[row] = span->start;
        columns->end[row] = span->end;
        columns->name[row] = span->name;
        columns->id[row] = span->id;
        columns->sequence[row] = span->sequence;
        columns->shape[row] = span->shape;
        columns->stack[row] = span->stack;
        columns->types[row] = span->types;
        columns->arguments[row] = span->arguments;
        columns->thread[row] = thread;
        columns->kind[row] = span->kind;
        error = charge(builder, SPAN_COST, allowance);
    }
    return error;
}

struct pi_error *pi_builder_add_activities(struct pi_builder *builder,
                                           const struct pi_activity *activities, size_t count)
{
    uint64_t allowance = event_allowance(builder);
    struct pi_error *error = check_names(builder);
    for (size_t i = 0; i < count && !error; i++)
        if (!is_shed(builder, activities[i].start))
            error = PI_PUSH(&builder->profile->activities, activities[i])
                        ? charge(builder, ACTIVITY_COST, allowance)
                        : pi_error_no_memory();
    return error;
}

struct pi_error *pi_builder_add_markers(struct pi_builder *builder, const struct pi_marker *markers,
                                        size_t count)
{
    struct pi_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        if (!is_shed(builder, markers[i].start))
            error = PI_PUSH(&builder->profile->markers, markers[i])
                        ? charge(builder, MARKER_COST, event_allowance(builder))
                        : pi_error_no_memory();
    return error;
}

struct pi_error *pi_builder_add_allocations(struct pi_builder *builder,
                                            const struct pi_allocation *allocations, size_t count)
{
    struct pi_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        if (!is_shed(builder, allocations[i].time))
            error = PI_PUSH(&builder->profile->allocations, allocations[i])
                        ? charge(builder, ALLOCATION_COST, event_allowance(builder))
                        : pi_error_no_memory();
    return error;
}

/* Measurements are few beside events, and may have as much as the names. */
static bool has_room(struct pi_builder *builder, size_t bytes)
{
    builder->measurement_bytes += 2 * bytes;
    bool fits = builder->measurement_bytes <= name_allowance(builder);
    builder->profile->damage.shed_events += !fits;
    return fits;
}

struct pi_error *pi_builder_add_messages(struct pi_builder *builder,
                                         const struct pi_message *messages, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_room(builder, sizeof *messages) &&
            !PI_PUSH(&builder->profile->messages, messages[i]))
            return pi_error_no_memory();
    return NULL;
}

struct pi_error *pi_builder_add_counters(struct pi_builder *builder,
                                         const struct pi_counted_launch *launch)
{
    if (has_room(builder, sizeof *launch) && !PI_PUSH(&builder->profile->counters, *launch))
        return pi_error_no_memory();
    return check_names(builder);
}

struct pi_error *pi_builder_add_sample(struct pi_builder *builder, const struct pi_sample *sample)
{
    return pi_error_unless_allocated(!has_room(builder, sizeof *sample) ||
                                     PI_PUSH(&builder->profile->samples, *sample));
}

struct pi_error *pi_builder_add_faults(struct pi_builder *builder,
                                       const struct pi_page_faults *faults)
{
    return pi_error_unless_allocated(!has_room(builder, sizeof *faults) ||
                                     PI_PUSH(&builder->profile->faults, *faults));
}

bool pi_builder_describe_device(struct pi_builder *builder, struct pi_profile_device device)
{
    return builder->profile->known_devices.count >= MOST_KNOWN_DEVICES ||
           PI_PUSH(&builder->profile->known_devices, device);
}
