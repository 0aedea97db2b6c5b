#include <inttypes.h>

#include "base/json_stream.h"
#include "readers/traces/kineto.h"
#include "readers/traces/recording.h"

#define NEWEST_TOOLKIT_TRACE 1

enum slot {
    ID,
    NAME,
    MEMORY,
    MAJOR,
    MINOR,
    PROCESSORS,
    RANK,
    WORLD_SIZE,
};

static const struct pi_json_field fields[] = {
    {"id", ID, false},
    {"name", NAME, false},
    {"rank", RANK, false},
    {"totalGlobalMem", MEMORY, false},
    {"world_size", WORLD_SIZE, false},
    {"computeMajor", MAJOR, false},
    {"major", MAJOR, false},
    {"computeMinor", MINOR, false},
    {"minor", MINOR, false},
    {"numSms", PROCESSORS, false},
    {"multiProcessorCount", PROCESSORS, false},
};
static const struct pi_json_schema schema = {fields, PI_COUNT(fields), NULL};

static bool read_count(const struct pi_json_record *record, enum slot slot, int64_t *out)
{
    int64_t value;
    if (!pi_json_integer(pi_json_get(record, slot), &value) || value < 0 || value > INT32_MAX)
        return false;
    *out = value;
    return true;
}

static void read_rank(struct pi_json_scanner *scanner, const struct pi_json_value *value,
                      struct pi_origin *origin)
{
    const char *at = value->text;
    struct pi_json_record record;
    if (*at != '{' || pi_json_parse_object(scanner, &at, at + value->length, &record) != PI_SCAN_OK)
        return;
    origin->has_rank = read_count(&record, RANK, &origin->rank);
    read_count(&record, WORLD_SIZE, &origin->world_size);
}

static struct pi_profile_device device_of(const struct pi_json_record *record, int64_t id,
                                          uint32_t name)
{
    int64_t major = 0;
    int64_t minor = 0;
    int64_t processors = 0;
    int64_t memory = 0;
    read_count(record, MAJOR, &major);
    read_count(record, MINOR, &minor);
    read_count(record, PROCESSORS, &processors);
    bool has_memory = pi_json_integer(pi_json_get(record, MEMORY), &memory) && memory > 0;
    return (struct pi_profile_device){
        .id = (int32_t)id,
        .name = name,
        .generation = major < 100 && minor < 10 ? (int32_t)(major * 10 + minor) : 0,
        .processors = (int32_t)processors,
        .memory = has_memory ? memory : 0};
}

/* A list of devices, or one device that damage has left outside its list. */
static bool read_devices(struct pi_batch_reader *reader, struct pi_json_scanner *scanner,
                         const struct pi_json_value *value, struct pi_builder *builder)
{
    bool is_list = *value->text == '[';
    const char *end = value->text + value->length;
    const char *at = value->text;
    for (int64_t position = 0; (at = memchr(at, '{', (size_t)(end - at))); position++) {
        struct pi_json_record record;
        if (pi_json_parse_object(scanner, &at, end, &record) != PI_SCAN_OK)
            break;
        int64_t id = position;
        bool is_device =
            read_count(&record, ID, &id) ? is_list || pi_json_get(&record, MEMORY) : is_list;
        if (!is_device || !pi_json_is_string(pi_json_get(&record, NAME)))
            continue;
        uint32_t name = pi_batch_intern(reader, pi_json_get(&record, NAME));
        if (name == PI_NONE || !pi_builder_describe_device(builder, device_of(&record, id, name)))
            return false;
    }
    return true;
}

static void read_toolkit_heading(struct pi_json_value heading, struct pi_builder *builder)
{
    int64_t version =
        heading.type == PI_JSON_COMPOSITE ? pi_json_whole_at(heading, "version", 0) : 0;
    if (version > NEWEST_TOOLKIT_TRACE)
        pi_keep_failure(builder, pi_error_create(PI_ERROR_FORMAT, "update profileinsight",
                                                 "it is a timeline of version %" PRId64
                                                 ", and this release reads up to %d",
                                                 version, NEWEST_TOOLKIT_TRACE));
    if (version <= 0)
        return;
    builder->profile->format = "profileinsight-timeline";
    builder->profile->step_source = "the job";
    int64_t dropped = pi_json_whole_at(heading, "dropped_calls", 0);
    builder->profile->damage.dropped_events =
        (uint64_t)pi_min(pi_max(dropped, 0), INT64_C(1) << 40);
}

bool pi_kineto_add_metadata(struct pi_batch_reader *reader, const struct pi_json_value *key,
                            const struct pi_json_value *value, struct pi_builder *builder)
{
    struct pi_origin *origin = &builder->profile->origin;
    int64_t base;
    if (pi_json_equals(key, "baseTimeNanoseconds") && pi_json_integer(value, &base) && base > 0)
        origin->clock_offset = base;
    if (pi_json_equals(key, "recording"))
        pi_read_recording_heading(value, builder);
    if (pi_json_equals(key, "toolkitTrace"))
        read_toolkit_heading(*value, builder);
    if (pi_json_equals(key, "host_name") && pi_json_is_string(value) && value->length > 0) {
        origin->host = pi_hash_bytes(value->text, value->length) | 1;
        if ((origin->host_name = pi_batch_intern(reader, value)) == PI_NONE)
            return false;
    }

    bool is_rank = pi_json_equals(key, "distributedInfo");
    bool is_devices =
        !key || pi_json_equals(key, "deviceProperties") || pi_json_equals(key, "computeProperties");
    if (value->type != PI_JSON_COMPOSITE || (!is_rank && !is_devices))
        return true;
    struct pi_json_scanner *scanner = malloc(sizeof *scanner);
    if (!scanner)
        return false;
    pi_json_scanner_init(scanner, &schema);
    if (is_rank)
        read_rank(scanner, value, origin);
    bool succeeded = is_rank || read_devices(reader, scanner, value, builder);
    free(scanner);
    return succeeded;
}
