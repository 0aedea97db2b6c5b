/* PyTorch profiler (Kineto) traces, from 2020 on: Chrome trace JSON with its own categories. */
#include "readers/traces/kineto.h"

#include "base/secrets.h"
#include "base/text.h"
#include "readers/traces/kineto_slots.h"

#define LARGEST_ALLOCATION (INT64_C(1) << 44)

static const struct pi_json_field fields[] = {
    PI_CHROME_FIELDS,
    {"correlation", CORRELATION, true},
    {"device", DEVICE, true},
    {"stream", STREAM, true},
    {"External id", EXTERNAL_ID, true},
    {"Python id", PYTHON_ID, true},
    {"Sequence number", SEQUENCE, true},
    {"Input Dims", SHAPE, true},
    {"Input dims", SHAPE, true},
    {"Call stack", CALL_STACK, true},
    {"Input type", TYPES, true},
    {"Concrete Inputs", ARGUMENTS, true},
    {"bytes", BYTES, true},
    {"Bytes", BYTES, true},
    {"grid", GRID, true},
    {"kernel", KERNEL_NAME, true},
    {"Addr", ADDRESS, true},
    {"Total Allocated", ALLOCATED, true},
    {"Total Reserved", RESERVED, true},
    {"Device Type", DEVICE_TYPE, true},
    {"Device Id", DEVICE, true},
    {"Collective name", COLLECTIVE, true},
    {"In msg nelems", ELEMENTS_IN, true},
    {"Out msg nelems", ELEMENTS_OUT, true},
    {"dtype", ELEMENT_TYPE, true},
    {"Process Group Name", GROUP_NAME, true},
    {"Process Group Ranks", GROUP_RANKS, true},
    {"Group size", GROUP_SIZE, true},
    {"Src Rank", PEER, true},
    {"Dst Rank", PEER, true},
    {"site", SITE, true},
};

enum category {
    OPERATOR,
    OPERATOR_OR_RANGE, /* Before 2022, ranges were written as operators. */
    RANGE,
    FRAME,
    CALL,
    SYSTEM_CALL,
    KERNEL,
    COPY,
    MEMSET,
    OVERHEAD,
    COUNTERS,
    IGNORED,
    UNSUPPORTED,
    FOREIGN,
};

enum trait {
    RANGES_ARE_OPERATORS = 1,
};

PI_INLINE bool ends_with(const struct pi_json_value *value, const char *suffix)
{
    size_t length = strlen(suffix);
    return value->length >= length && !memcmp(value->text + value->length - length, suffix, length);
}

PI_INLINE bool begins_with(const struct pi_json_value *value, const char *prefix)
{
    return value->length >= strlen(prefix) && memcmp(value->text, prefix, strlen(prefix)) == 0;
}

static enum category category_of(const struct pi_json_record *event)
{
    const struct pi_json_value *text = pi_json_get(event, PI_CHROME_CATEGORY);
    char decoded[64 * PI_JSON_DECODED_GROWTH];
    struct pi_json_value plain = {.text = decoded};
    if (PI_UNLIKELY(text && text->type == PI_JSON_RAW_STRING && text->length <= 64)) {
        plain.length = (uint32_t)pi_json_decode(text, decoded);
        text = &plain;
    }
    if (pi_json_equals(text, "cpu_op"))
        return OPERATOR;
    if (pi_json_equals(text, "python_function"))
        return FRAME;
    if (text && (ends_with(text, "_runtime") || ends_with(text, "_driver")))
        return CALL;
    if (pi_json_equals(text, "kernel") || pi_json_equals(text, "Kernel"))
        /* ONNX Runtime has this category too, but neither argument. */
        return pi_json_get(event, CORRELATION) || pi_json_get(event, DEVICE) || *text->text == 'k'
                   ? KERNEL
                   : FOREIGN;
    if (pi_json_equals(text, "Runtime"))
        return CALL;
    if (pi_json_equals(text, "Operator") ||
        pi_json_equals(pi_json_get(event, PI_CHROME_PROCESS), "CPU functions"))
        return OPERATOR_OR_RANGE;
    if (pi_json_equals(text, "user_annotation"))
        return RANGE;
    if (pi_json_equals(text, "gpu_memcpy") || pi_json_equals(text, "Memcpy"))
        return COPY;
    if (pi_json_equals(text, "gpu_memset") || pi_json_equals(text, "Memset"))
        return MEMSET;
    if (pi_json_equals(text, "system_call"))
        return SYSTEM_CALL;
    if (pi_json_equals(text, "overhead"))
        return OVERHEAD;
    if (pi_json_equals(text, "gpu_user_annotation") || pi_json_equals(text, "Trace") ||
        pi_json_equals(text, "cuda_sync"))
        return IGNORED;
    if (pi_json_equals(text, "cuda_profiler_range"))
        return COUNTERS;
    if ((text && (begins_with(text, "mtia_") || ends_with(text, "_op"))) ||
        pi_json_equals(pi_json_get(event, PI_CHROME_PROCESS), "CUDA functions"))
        return UNSUPPORTED;
    return FOREIGN;
}

PI_INLINE uint32_t small_id(const struct pi_json_value *value)
{
    int64_t number;
    if (!value || !pi_json_integer(value, &number) || number < 0)
        return PI_NONE;
    return (uint32_t)(number ^ number >> 32);
}

/* "<built-in method to of Tensor object at 0x7f...>" would be a new name for every tensor. */
static uint32_t intern_frame(struct pi_batch_reader *reader, const struct pi_json_value *name)
{
    char shortened[256];
    if (!ends_with(name, ">") || name->length > sizeof shortened)
        return pi_batch_intern(reader, name);
    struct pi_json_value kept = *name;
    for (kept.length--; kept.length > 0 && pi_hex_digit(kept.text[kept.length - 1]) >= 0;)
        kept.length--;
    if (!ends_with(&kept, " at 0x"))
        return pi_batch_intern(reader, name);
    kept.length -= (uint32_t)strlen(" at 0x");
    memcpy(shortened, kept.text, kept.length);
    shortened[kept.length++] = '>';
    kept.text = shortened;
    return pi_batch_intern(reader, &kept);
}

static bool add_span(struct pi_batch_reader *reader, const struct pi_json_record *event,
                     enum category category, struct pi_marker times, struct pi_batch *batch)
{
    const struct pi_json_value *name = &event->values[PI_CHROME_NAME];
    struct pi_span span = {.start = times.start,
                           .end = times.end,
                           .process = pi_chrome_identity(pi_json_get(event, PI_CHROME_PROCESS)),
                           .thread = pi_chrome_identity(pi_json_get(event, PI_CHROME_THREAD)),
                           .sequence = PI_NONE};
    span.name = category == FRAME ? intern_frame(reader, name) : pi_batch_intern(reader, name);
    if (category == CALL) {
        span.kind = PI_SPAN_CALL;
        span.id = small_id(pi_json_get(event, CORRELATION));
        span.shape = pi_batch_intern(reader, pi_json_get(event, KERNEL_NAME));
        span.arguments = pi_batch_intern(reader, pi_json_get(event, SITE));
    } else if (category == SYSTEM_CALL) {
        span.kind = PI_SPAN_SYSTEM;
        span.id = PI_NONE;
    } else if (category == FRAME) {
        span.kind = PI_SPAN_FRAME;
        span.id = small_id(pi_json_get(event, PYTHON_ID));
    } else {
        span.kind = category == RANGE ? PI_SPAN_RANGE : PI_SPAN_OPERATOR;
        span.id = small_id(pi_json_get(event, EXTERNAL_ID));
        span.sequence = small_id(pi_json_get(event, SEQUENCE));
        span.shape = pi_batch_intern(reader, pi_json_get(event, SHAPE));
        span.stack = pi_batch_intern(reader, pi_json_get(event, CALL_STACK));
        span.types = pi_batch_intern(reader, pi_json_get(event, TYPES));
        /* Other operators' values, such as indexes, would be a new string each time. */
        const char *end = name->text + name->length;
        if (pi_json_get(event, ARGUMENTS) &&
            (pi_find(name->text, end, "conv") || pi_find(name->text, end, "attention")))
            span.arguments = pi_batch_intern(reader, &event->values[ARGUMENTS]);
    }
    return span.name != PI_NONE && span.shape != PI_NONE && span.stack != PI_NONE &&
           span.types != PI_NONE && span.arguments != PI_NONE && PI_PUSH(&batch->spans, span);
}

int64_t pi_kineto_product(const struct pi_json_value *sizes)
{
    double product = sizes && *sizes->text == '[' ? 1 : 0;
    double size = 0;
    for (uint32_t i = 1; product > 0 && i < sizes->length; i++) {
        char c = sizes->text[i];
        if (pi_is_digit(c))
            size = size * 10 + (c - '0');
        if (c == ',' || c == ']') {
            product *= size;
            size = 0;
        }
    }
    return product < 1e18 ? (int64_t)product : 0;
}

int32_t pi_kineto_device(const struct pi_json_record *event)
{
    const struct pi_json_value *device = pi_json_get(event, DEVICE);
    return (int32_t)(pi_chrome_identity(device ? device : pi_json_get(event, PI_CHROME_PROCESS)) &
                     INT32_MAX);
}

/* NVIDIA's metrics are named "unit__counter", and no other argument of a kernel is. */
static bool may_hold_counters(const struct pi_batch_reader *reader,
                              const struct pi_json_record *event)
{
    const struct pi_json_value *name = &event->values[PI_CHROME_NAME];
    const struct pi_json_value *argument = pi_json_get(event, CORRELATION);
    bool comes_first = argument && argument->text < name->text;
    const char *at = comes_first ? reader->event_text : name->text + name->length;
    const char *end = comes_first ? name->text : reader->event_end;
    for (; (at = memchr(at, '_', (size_t)(end - at))); at++)
        if (at[1] == '_')
            return true;
    return false;
}

static bool add_activity(struct pi_batch_reader *reader, const struct pi_json_record *event,
                         enum category category, struct pi_marker times, struct pi_batch *batch)
{
    const struct pi_json_value *stream = pi_json_get(event, STREAM);
    struct pi_activity activity = {
        .start = times.start,
        .end = times.end,
        .size = category == KERNEL ? pi_kineto_product(pi_json_get(event, GRID))
                                   : pi_chrome_count_or(pi_json_get(event, BYTES), 0),
        .name = pi_batch_intern(reader, &event->values[PI_CHROME_NAME]),
        .correlation = small_id(pi_json_get(event, CORRELATION)),
        .launch = PI_NONE,
        .stream =
            (uint32_t)pi_chrome_identity(stream ? stream : pi_json_get(event, PI_CHROME_THREAD)),
        .device = pi_kineto_device(event),
        .kind = category == KERNEL ? PI_ACTIVITY_KERNEL
                : category == COPY ? PI_ACTIVITY_COPY
                                   : PI_ACTIVITY_MEMSET,
    };
    if (category == KERNEL && may_hold_counters(reader, event) &&
        !pi_batch_defer(reader, PI_DEFER_COUNTERS, batch))
        return false;
    return activity.name != PI_NONE && PI_PUSH(&batch->activities, activity);
}

static bool read_step_number(const struct pi_json_value *name, int64_t *number)
{
    static const char prefix[] = "ProfilerStep#";
    uint32_t length = sizeof prefix - 1;
    return begins_with(name, prefix) &&
           pi_json_integer(
               &(struct pi_json_value){name->text + length, name->length - length, PI_JSON_NUMBER},
               number);
}

/* An event of any phase but X. */
static bool add_untimed(struct pi_batch_reader *reader, const struct pi_json_value *phase,
                        struct pi_batch *batch)
{
    if (pi_json_equals(phase, "B") || pi_json_equals(phase, "E"))
        return pi_batch_defer(reader, PI_DEFER_HALF, batch);
    if (!pi_json_equals(phase, "M"))
        return true;
    batch->tally.holds_secret |= pi_holds_secret(reader->event_text, reader->event_end);
    return pi_batch_defer(reader, PI_DEFER_FOREIGN, batch);
}

static bool add_event(struct pi_batch_reader *reader, const struct pi_json_record *event,
                      struct pi_batch *batch)
{
    const struct pi_json_value *phase = pi_json_get(event, PI_CHROME_PHASE);
    if (phase && !pi_json_equals(phase, "X"))
        return add_untimed(reader, phase, batch);
    enum category category = category_of(event);
    if (PI_UNLIKELY(category == FOREIGN || category == COUNTERS)) {
        batch->tally.foreign_events += category == FOREIGN;
        return pi_batch_defer(reader, category == FOREIGN ? PI_DEFER_FOREIGN : PI_DEFER_COUNTERS,
                              batch);
    }
    batch->tally.unsupported_events += category == UNSUPPORTED;
    if (category == IGNORED || category == UNSUPPORTED)
        return true;
    const struct pi_json_value *name = pi_json_get(event, PI_CHROME_NAME);
    struct pi_marker marker = {0};
    if (!phase || !pi_json_is_string(name) || !pi_chrome_times(event, &marker.start, &marker.end)) {
        batch->tally.lost_events++;
        return true;
    }
    if (PI_UNLIKELY(pi_json_get(event, COLLECTIVE)) &&
        !pi_kineto_add_message(
            reader, event, marker.start,
            category == KERNEL ? small_id(pi_json_get(event, CORRELATION)) : PI_NONE, batch))
        return false;
    if (category == KERNEL || category == COPY || category == MEMSET)
        return add_activity(reader, event, category, marker, batch);
    if (category == OVERHEAD) {
        const char *end = name->text + name->length;
        /* "Command Buffer Full" is a wait for the device, not the profiler's doing. */
        if (pi_find(name->text, end, "Command Buffer"))
            return true;
        bool loads = pi_find(name->text, end, "Loading") || pi_find(name->text, end, "Compiler");
        marker.kind = loads ? PI_MARKER_LOADING : PI_MARKER_PROFILER;
        return PI_PUSH(&batch->markers, marker);
    }
    bool is_step = category <= RANGE && read_step_number(name, &marker.number);
    if (category == OPERATOR_OR_RANGE || (is_step && category == OPERATOR))
        batch->tally.traits |= RANGES_ARE_OPERATORS;
    marker.kind = PI_MARKER_STEP;
    return is_step ? PI_PUSH(&batch->markers, marker)
                   : add_span(reader, event, category, marker, batch);
}

static bool add_event_or_allocation(struct pi_batch_reader *reader,
                                    const struct pi_json_record *event, struct pi_batch *batch)
{
    struct pi_allocation allocation = {0};
    if (!pi_json_equals(pi_json_get(event, PI_CHROME_NAME), "[memory]") ||
        !pi_json_fixed_point(pi_json_get(event, PI_CHROME_START), 3, &allocation.time) ||
        !pi_json_integer(pi_json_get(event, BYTES), &allocation.bytes) ||
        llabs(allocation.bytes) > LARGEST_ALLOCATION)
        return add_event(reader, event, batch);
    allocation.address = pi_chrome_count_or(pi_json_get(event, ADDRESS), -1);
    allocation.allocated = pi_chrome_count_or(pi_json_get(event, ALLOCATED), -1);
    allocation.reserved = pi_chrome_count_or(pi_json_get(event, RESERVED), -1);
    allocation.thread = pi_chrome_identity(pi_json_get(event, PI_CHROME_THREAD));
    bool is_host = pi_chrome_count_or(pi_json_get(event, DEVICE_TYPE), 0) == 0;
    allocation.device =
        is_host ? -1 : (int32_t)(pi_chrome_count_or(pi_json_get(event, DEVICE), 0) & INT32_MAX);
    return PI_PUSH(&batch->allocations, allocation);
}

/* Where ranges were written as operators: those have a namespace, or are autograd's nodes. */
void pi_kineto_finish(struct pi_profile *profile, const struct pi_tally *tally)
{
    if (!(tally->traits & RANGES_ARE_OPERATORS))
        return;
    struct pi_spans *spans = &profile->spans;
    for (size_t i = 0; i < spans->count; i++) {
        const char *name = pi_profile_text(profile, spans->name[i]);
        if (spans->kind[i] == PI_SPAN_OPERATOR && !strstr(name, "::") && !strstr(name, "Backward"))
            spans->kind[i] = PI_SPAN_RANGE;
    }
}

struct pi_dialect pi_kineto_dialect(bool wants_allocations)
{
    return (struct pi_dialect){.schema = {fields, PI_COUNT(fields), "args"},
                               .add_event = wants_allocations ? add_event_or_allocation : add_event,
                               .add_metadata = pi_kineto_add_metadata};
}
