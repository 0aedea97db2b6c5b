#include "readers/traces/recording.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/json_stream.h"
#include "base/text.h"
#include "readers/traces/chrome_event.h"

#define NEWEST_FORMAT 1
#define FORMAT_NAME "recording"
#define DEEPEST_STACK 1024

enum slot {
    STACK = PI_CHROME_SLOTS,
    CALLER,
    FRAME,
    SITE,
};

static const struct pi_json_field fields[] = {PI_CHROME_FIELDS,
                                              {"stack", STACK, true},
                                              {"caller", CALLER, true},
                                              {"frame", FRAME, true},
                                              {"site", SITE, true}};
static const struct pi_json_schema schema = {fields, PI_COUNT(fields), "args"};

struct reading {
    struct pi_builder *builder;
    bool is_alone; /* It accompanies no trace. */
    bool has_heading;
    struct pi_json_stream stream;
    struct pi_json_scanner scanner;
    pi_json_buffer text;
    int64_t shift; /* From the file's clock to the profile's. */
    PI_VECTOR(uint16_t) depths;
    struct pi_stack_samples samples;
};

static int64_t count_in(struct pi_json_value object, const char *key, int64_t most)
{
    int64_t count = pi_json_whole_at(object, key, 0);
    return count > 0 && count <= most ? count : 0;
}

static void check_format(struct pi_json_value heading, struct pi_builder *builder)
{
    int64_t format = count_in(heading, "format", INT32_MAX);
    if (format > NEWEST_FORMAT)
        pi_keep_failure(builder, pi_error_create(PI_ERROR_FORMAT, "update profileinsight",
                                                 "it is a recording of format %" PRId64
                                                 ", and this release reads up to %d",
                                                 format, NEWEST_FORMAT));
}

void pi_read_recording_heading(const struct pi_json_value *heading, struct pi_builder *builder)
{
    struct pi_profile *profile = builder->profile;
    if (heading->type != PI_JSON_COMPOSITE || count_in(*heading, "format", INT32_MAX) == 0)
        return;
    check_format(*heading, builder);
    profile->origin.is_recorded = true;
    profile->origin.unprofiled_step_ns = count_in(*heading, "unprofiled_step_ns", 24 * PI_HOUR);
    profile->damage.dropped_events = (uint64_t)count_in(*heading, "lost_events", INT64_C(1) << 40);
    /* PyTorch's own trace says nothing of its content. */
    if (pi_json_at(*heading, "content").text) {
        profile->format = FORMAT_NAME;
        profile->step_source = "the job";
    }
}

static uint32_t add_text(struct reading *reading, struct pi_json_value value)
{
    const char *text = pi_json_text(value, &reading->text);
    pi_keep_failure(reading->builder, pi_error_unless_allocated(text));
    return pi_add_name(reading->builder, text);
}

static void take_member(struct reading *reading, const char *key, struct pi_json_value value)
{
    struct pi_builder *builder = reading->builder;
    struct pi_origin *origin = &builder->profile->origin;
    if (strcmp(key, "recording") == 0) {
        reading->has_heading = true;
        check_format(value, builder);
        if (reading->is_alone)
            pi_read_recording_heading(&value, builder);
        reading->samples.process = count_in(value, "process", INT32_MAX);
        reading->samples.period = pi_max(count_in(value, "sample_period_ns", PI_SECOND), PI_US);
    } else if (strcmp(key, "baseTimeNanoseconds") == 0) {
        int64_t base = pi_min(pi_max(pi_json_whole(value, 0), 0), PI_JSON_LARGEST);
        origin->clock_offset = reading->is_alone ? base : origin->clock_offset;
        reading->shift = base - origin->clock_offset;
    } else if (reading->is_alone && strcmp(key, "host_name") == 0) {
        pi_name_host(builder, pi_json_text(value, &reading->text));
    } else if (reading->is_alone && strcmp(key, "distributedInfo") == 0) {
        origin->rank = count_in(value, "rank", INT32_MAX);
        origin->world_size = count_in(value, "world_size", INT32_MAX);
        origin->has_rank = true;
    }
}

/* False if memory runs out. What refers to a stack that is not known is left out. */
static bool take_event(struct reading *reading, const struct pi_json_record *event)
{
    struct pi_stack_samples *samples = &reading->samples;
    const struct pi_json_value *category = pi_json_get(event, PI_CHROME_CATEGORY);
    uint64_t stack = (uint64_t)pi_chrome_count_or(pi_json_get(event, STACK), 0);
    uint64_t caller = (uint64_t)pi_chrome_count_or(pi_json_get(event, CALLER), 0);
    if (pi_json_get(event, FRAME) && stack == samples->stacks.count && caller < stack) {
        uint16_t depth = reading->depths.items[caller];
        struct pi_stack_frame frame = {depth < DEEPEST_STACK ? (uint32_t)caller : 0,
                                       add_text(reading, event->values[FRAME])};
        return PI_PUSH(&samples->stacks, frame) &&
               PI_PUSH(&reading->depths, (uint16_t)(depth % DEEPEST_STACK + 1));
    }
    if (stack == 0 || stack >= samples->stacks.count)
        return true;
    const struct pi_json_value *site = pi_json_get(event, SITE);
    if (site)
        return pi_map_id(reading->builder, &samples->sites,
                         pi_add_text(reading->builder, site->text, site->length), (uint32_t)stack);
    struct pi_stack_sample sample = {.thread =
                                         pi_chrome_identity(pi_json_get(event, PI_CHROME_THREAD)),
                                     .stack = (uint32_t)stack,
                                     .is_blocked = pi_json_equals(category, "blocked_sample")};
    if ((!sample.is_blocked && !pi_json_equals(category, "running_sample")) ||
        !pi_chrome_times(event, &sample.start, &sample.end))
        return true;
    return PI_PUSH(&samples->list, sample);
}

static void take_events(struct reading *reading)
{
    struct pi_json_stream *stream = &reading->stream;
    struct pi_builder *builder = reading->builder;
    while (!builder->failure && pi_json_stream_next(stream)) {
        struct pi_json_record event;
        bool has_room = reading->samples.list.count + reading->samples.stacks.count <
                        pi_builder_spare_memory(builder) / 256;
        if (pi_json_stream_peek(stream) != '{' || !has_room)
            pi_json_stream_skip(stream);
        else if (pi_json_stream_take_record(stream, &reading->scanner, &event))
            pi_keep_failure(builder, pi_error_unless_allocated(take_event(reading, &event)));
        builder->profile->damage.shed_events += !has_room && reading->is_alone;
    }
}

static int compare_samples(const void *a, const void *b)
{
    const struct pi_stack_sample *left = a;
    const struct pi_stack_sample *right = b;
    int order = pi_compare(left->thread, right->thread);
    order = order ? order : pi_compare(left->start, right->start);
    order = order ? order : pi_compare(left->end, right->end);
    return order ? order : pi_compare(left->stack, right->stack);
}

/* Afterwards, since a tool that rewrites the file may put its clock after its events. */
static void shift_samples(struct pi_stack_samples *samples, int64_t shift)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->list.count; i++) {
        struct pi_stack_sample sample = samples->list.items[i];
        sample.start += shift;
        sample.end += shift;
        if (llabs(sample.start) <= PI_JSON_LARGEST)
            samples->list.items[kept++] = sample;
    }
    samples->list.count = kept;
}

static void read_document(struct reading *reading)
{
    struct pi_json_stream *stream = &reading->stream;
    struct pi_json_key key;
    struct pi_json_value value;
    bool is_object = pi_json_stream_enter(stream, '{');
    while (is_object && !reading->builder->failure && pi_json_stream_next_member(stream, &key)) {
        if (strcmp(key.text, "traceEvents") != 0) {
            if (pi_json_stream_take(stream, &value))
                take_member(reading, key.text, value);
        } else if (pi_json_stream_enter(stream, '[')) {
            take_events(reading);
        }
    }
    struct pi_damage *damage = &reading->builder->profile->damage;
    damage->is_truncated |= reading->is_alone && stream->has_stopped;
    damage->has_unread_samples = !reading->is_alone && !reading->has_heading;
    shift_samples(&reading->samples, reading->shift);
    if (reading->samples.list.count > 0)
        qsort(reading->samples.list.items, reading->samples.list.count,
              sizeof(struct pi_stack_sample), compare_samples);
}

static struct pi_error *read_samples(struct pi_source *source, struct pi_builder *builder,
                                     bool is_alone)
{
    struct reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return pi_error_no_memory();
    reading->builder = builder;
    reading->is_alone = is_alone;
    reading->stream.source = source;
    reading->samples.period = PI_US;
    pi_json_scanner_init(&reading->scanner, &schema);
    bool allocated = PI_PUSH(&reading->samples.stacks, (struct pi_stack_frame){0}) &&
                     PI_PUSH(&reading->depths, 0);
    if (allocated)
        read_document(reading);
    struct pi_error *error = pi_json_stream_close(&reading->stream);
    error = error ? error : pi_error_unless_allocated(allocated);
    if (!error && !builder->failure && !builder->profile->damage.has_unread_samples)
        error = pi_add_sampled_frames(builder, &reading->samples);
    free(reading->text.items);
    free(reading->depths.items);
    free(reading->samples.stacks.items);
    free(reading->samples.list.items);
    pi_id_map_deinit(&reading->samples.sites);
    free(reading);
    return error;
}

static bool probe(const char *head, size_t size)
{
    const char *end = head + pi_min_size(size, PI_KIB);
    const char *first = head;
    while (first < end && *first && strchr(" \t\r\n", *first))
        first++;
    if (first == end || *first != '{')
        return false;
    /* Where the events come first, the first of them is a stack. */
    return (pi_find(head, end, "\"recording\":") && pi_find(head, end, "\"sample_period_ns\":")) ||
           (pi_find(head, end, "\"stack\":") && pi_find(head, end, "\"caller\":") &&
            pi_find(head, end, "\"frame\":"));
}

static struct pi_error *read_alone(struct pi_source *source, struct pi_builder *builder)
{
    builder->profile->origin.is_only_sampled = true;
    return read_samples(source, builder, true);
}

const struct pi_reader pi_reader_samples = {
    .name = FORMAT_NAME, .probe = probe, .read = read_alone};

/* False if there is none. */
static bool find_samples(const char *trace, char path[PATH_MAX])
{
    static const char *const endings[] = {"", ".gz", ".zst"};
    if (!trace || !pi_matches(trace, ".trace.json$|.trace.json.gz$|.trace.json.zst$"))
        return false;
    const char *end = trace + strlen(trace);
    while (!pi_starts_with(end, ".trace.json"))
        end--;
    struct stat status;
    for (size_t i = 0; i < PI_COUNT(endings); i++)
        if (snprintf(path, PATH_MAX, "%.*s.samples.json%s", (int)(end - trace), trace, endings[i]) <
                PATH_MAX &&
            stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}

struct pi_error *pi_join_samples(struct pi_builder *builder)
{
    char path[PATH_MAX];
    struct pi_source *source = NULL;
    struct pi_error *error = NULL;
    if (builder->profile->spans.count > 0 && find_samples(builder->path, path)) {
        error = pi_source_open(path, &source);
        if (!error)
            error = read_samples(source, builder, false);
        pi_source_close(source);
    }
    /* The trace is worth reading without them. */
    if (error && pi_error_code(error) == PI_ERROR_IO) {
        builder->profile->damage.has_unread_samples = true;
        pi_error_destroy(error);
        error = NULL;
    }
    builder->profile->damage.has_unread_samples &= builder->profile->origin.is_recorded;
    /* That column held each call's site. */
    struct pi_spans *spans = &builder->profile->spans;
    for (size_t i = 0; builder->profile->origin.is_recorded && i < spans->count; i++)
        spans->arguments[i] = spans->kind[i] == PI_SPAN_CALL ? 0 : spans->arguments[i];
    return error;
}
