/*
 * rocprofv3's JSON: for each process, lists of names and then records that refer to them. Where a
 * tool has put the records first, they wait in a temporary file.
 */
#include "readers/rocm/rocprofv3_json.h"

#include <stdio.h>

#include "base/json_stream.h"
#include "base/scratch.h"
#include "base/text.h"
#include "readers/rocm/readers.h"

#define TOP_KEY "rocprofiler-sdk-tool"

enum list {
    METADATA = 1,
    AGENTS = 2,
    KERNELS = 4,
    STRINGS = 8,
    COUNTERS = 16,
};

static const struct {
    const char *key;
    enum pi_rocprofv3_section section;
    unsigned needs;
} sections[] = {
    {"kernel_dispatch", PI_ROCPROFV3_KERNELS, METADATA | AGENTS | KERNELS},
    {"memory_copy", PI_ROCPROFV3_COPIES, METADATA | AGENTS},
    {"hip_api", PI_ROCPROFV3_CALLS, METADATA | STRINGS},
    {"hsa_api", PI_ROCPROFV3_CALLS, METADATA | STRINGS},
    {"rccl_api", PI_ROCPROFV3_CALLS, METADATA | STRINGS},
    {"rocdecode_api", PI_ROCPROFV3_CALLS, METADATA | STRINGS},
    {"rocjpeg_api", PI_ROCPROFV3_CALLS, METADATA | STRINGS},
    {"marker_api", PI_ROCPROFV3_RANGES, METADATA | STRINGS},
    {"counter_collection", PI_ROCPROFV3_COUNTERS, METADATA | AGENTS | KERNELS | COUNTERS},
};

struct reading {
    struct pi_rocm_timeline timeline;
    struct pi_json_stream stream;
    struct pi_rocprofv3_run run;
    unsigned lists_read;
    struct pi_scratch scratch;
    FILE *waiting; /* Each record follows its section's number. */
    struct pi_json_scanner scanner;
};

static bool goes_on(struct reading *reading)
{
    struct pi_builder *builder = reading->timeline.builder;
    reading->stream.has_stopped |= builder->failure != NULL;
    return !reading->stream.has_stopped;
}

static bool fail_to_store(struct reading *reading)
{
    return pi_keep_failure(reading->timeline.builder,
                           pi_error_create(PI_ERROR_IO, "set TMPDIR to a folder with more room",
                                           "its records come before their names, and a temporary "
                                           "file for them cannot be written"));
}

static bool put_off(struct reading *reading, enum pi_rocprofv3_section section)
{
    struct pi_json_value record;
    if (!pi_json_stream_take(&reading->stream, &record))
        return false;
    if (!reading->waiting) {
        if (!pi_keep_failure(reading->timeline.builder, pi_scratch_create(&reading->scratch)))
            return false;
        reading->waiting = fopen(pi_scratch_path(&reading->scratch, "records"), "we");
    }
    return (reading->waiting && fputc('0' + (int)section, reading->waiting) != EOF &&
            fwrite(record.text, record.length, 1, reading->waiting) == 1) ||
           fail_to_store(reading);
}

static void add_waiting_records(struct reading *reading)
{
    struct pi_builder *builder = reading->timeline.builder;
    struct pi_json_stream stream = {0};
    bool is_open = (fclose(reading->waiting) == 0 || fail_to_store(reading)) &&
                   pi_keep_failure(builder, pi_source_open(reading->scratch.file, &stream.source));
    struct pi_json_value number;
    struct pi_json_record record;
    while (is_open && !builder->failure && pi_json_stream_take(&stream, &number)) {
        enum pi_rocprofv3_section section = (enum pi_rocprofv3_section)(*number.text - '0');
        if (pi_json_stream_peek(&stream) == '{' &&
            pi_json_stream_take_record(&stream, &reading->scanner, &record))
            pi_rocprofv3_add_record(&reading->run, section, &record);
        else
            builder->profile->damage.is_truncated = stream.has_stopped = true;
    }
    pi_source_close(stream.source);
    pi_keep_failure(builder, pi_json_stream_close(&stream));
    pi_scratch_remove(&reading->scratch);
    reading->scratch = (struct pi_scratch){0};
    reading->waiting = NULL;
}

static void read_section(struct reading *reading, enum pi_rocprofv3_section section, bool must_wait)
{
    struct pi_json_stream *stream = &reading->stream;
    struct pi_builder *builder = reading->timeline.builder;
    struct pi_json_record record;
    if (!pi_json_stream_enter(stream, '['))
        return;
    for (uint64_t count = 0; goes_on(reading) && pi_json_stream_next(stream); count++) {
        if (pi_json_stream_peek(stream) != '{') {
            builder->profile->damage.lost_events++;
            pi_json_stream_skip(stream);
        } else if (must_wait) {
            put_off(reading, section);
        } else if (pi_json_stream_take_record(stream, &reading->scanner, &record)) {
            pi_rocprofv3_add_record(&reading->run, section, &record);
        }
        if (builder->progress && count % 4096 == 0)
            builder->progress(builder->progress_context,
                              pi_source_stored(stream->source)->position);
    }
}

static void read_sections(struct reading *reading)
{
    if (!pi_json_stream_enter(&reading->stream, '{'))
        return;
    for (struct pi_json_key key; pi_json_stream_next_member(&reading->stream, &key);) {
        size_t i = 0;
        while (i < PI_COUNT(sections) && strcmp(key.text, sections[i].key) != 0)
            i++;
        if (i < PI_COUNT(sections))
            read_section(reading, sections[i].section, sections[i].needs & ~reading->lists_read);
        else
            pi_json_stream_skip(&reading->stream);
    }
}

static void read_list(struct reading *reading, pi_rocprofv3_indexer *take)
{
    struct pi_json_stream *stream = &reading->stream;
    struct pi_json_value element;
    if (pi_json_stream_enter(stream, '['))
        for (int64_t place = 0; goes_on(reading) && pi_json_stream_next(stream); place++)
            if (pi_json_stream_take(stream, &element))
                take(&reading->run, place, element);
}

static void read_strings(struct reading *reading)
{
    if (!pi_json_stream_enter(&reading->stream, '{'))
        return;
    for (struct pi_json_key key; pi_json_stream_next_member(&reading->stream, &key);) {
        if (strcmp(key.text, "buffer_records") == 0)
            read_list(reading, pi_rocprofv3_index_kind);
        else if (strcmp(key.text, "marker_api") == 0)
            read_list(reading, pi_rocprofv3_index_label);
        else
            pi_json_stream_skip(&reading->stream);
    }
}

static void read_member(struct reading *reading, const char *key)
{
    struct pi_json_value metadata;
    if (strcmp(key, "metadata") == 0) {
        if (pi_json_stream_take(&reading->stream, &metadata))
            pi_rocprofv3_take_metadata(&reading->run, metadata);
        reading->lists_read |= METADATA;
    } else if (strcmp(key, "agents") == 0) {
        read_list(reading, pi_rocprofv3_index_agent);
        reading->lists_read |= AGENTS;
    } else if (strcmp(key, "kernel_symbols") == 0) {
        read_list(reading, pi_rocprofv3_index_kernel);
        reading->lists_read |= KERNELS;
    } else if (strcmp(key, "counters") == 0) {
        read_list(reading, pi_rocprofv3_index_counter);
        reading->lists_read |= COUNTERS;
    } else if (strcmp(key, "strings") == 0) {
        read_strings(reading);
        reading->lists_read |= STRINGS;
    } else if (strcmp(key, "buffer_records") == 0 || strcmp(key, "callback_records") == 0) {
        read_sections(reading);
    } else {
        pi_json_stream_skip(&reading->stream);
    }
}

static void read_run(struct reading *reading)
{
    if (!pi_json_stream_enter(&reading->stream, '{'))
        return;
    reading->run =
        (struct pi_rocprofv3_run){.timeline = &reading->timeline, .scanner = &reading->scanner};
    reading->lists_read = 0;
    for (struct pi_json_key key;
         goes_on(reading) && pi_json_stream_next_member(&reading->stream, &key);)
        read_member(reading, key.text);
    if (reading->waiting)
        add_waiting_records(reading);
    pi_rocprofv3_run_deinit(&reading->run);
}

static void read_document(struct reading *reading)
{
    struct pi_json_stream *stream = &reading->stream;
    if (pi_json_stream_peek(stream) == '\xef')
        stream->used += strlen("\xef\xbb\xbf");
    if (!pi_json_stream_enter(stream, '{'))
        return;
    for (struct pi_json_key key; pi_json_stream_next_member(stream, &key);) {
        if (strcmp(key.text, TOP_KEY) != 0)
            pi_json_stream_skip(stream);
        else if (pi_json_stream_peek(stream) == '{')
            read_run(reading);
        else if (pi_json_stream_enter(stream, '['))
            while (goes_on(reading) && pi_json_stream_next(stream))
                read_run(reading);
    }
}

static struct pi_error *read_json(struct pi_source *source, struct pi_builder *builder)
{
    struct reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return pi_error_no_memory();
    reading->timeline.builder = builder;
    reading->stream.source = source;
    pi_json_scanner_init(&reading->scanner, &pi_rocprofv3_schema);
    read_document(reading);
    pi_rocm_finish(&reading->timeline);
    struct pi_damage *damage = &builder->profile->damage;
    damage->is_truncated |= reading->stream.has_stopped;
    damage->has_trailing_data = pi_json_stream_peek(&reading->stream) > ' ';
    damage->repairs += reading->stream.repairs;
    struct pi_error *error = pi_json_stream_close(&reading->stream);
    pi_scratch_remove(&reading->scratch);
    free(reading);
    return error ? error : pi_rocm_check_events(builder->profile);
}

static bool probe(const char *head, size_t size)
{
    const char *end = head + size;
    const char *at = size > 3 && memcmp(head, "\xef\xbb\xbf", 3) == 0 ? head + 3 : head;
    at = pi_json_skip_space(at, end);
    const char *key = at < end && *at == '{' ? pi_find(at, end, "\"" TOP_KEY "\"") : NULL;
    return key && !pi_find(at, key, "\"traceEvents\"");
}

const struct pi_reader pi_reader_rocprofv3_json = {
    .name = "rocprofv3-json", .probe = probe, .read = read_json};
