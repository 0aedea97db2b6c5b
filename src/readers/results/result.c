#include "base/number.h"
#include "base/text.h"
#include "readers/results/parser.h"
#include "readers/traces/chrome_document.h"

#define MOST_COMPONENTS 4096
#define LARGEST_NUMBER 1e30
/* A row or a value, with what merging and showing it take. */
#define BYTES_PER_ITEM 384

static const char *skip_to_document(const char *head, size_t size)
{
    return pi_json_skip_space(pi_skip_byte_order_mark(head, head + size), head + size);
}

bool pi_is_result(const char *head, size_t size)
{
    const char *end = head + size;
    const char *at = skip_to_document(head, size);
    if (at == end || *at != '{')
        return false;
    at = pi_json_skip_space(at + 1, end);
    const char *near = at + pi_min_size((size_t)(end - at), 32);
    return pi_find(at, near, "\"timemory\"") == at ||
           (pi_find(at, near, "\"profileinsight\"") == at && pi_find(at, end, "\"regions\"") &&
            !pi_find(at, end, "\"traceEvents\":"));
}

static struct pi_error *refuse(struct pi_source *source, struct pi_builder *builder)
{
    (void)source, (void)builder;
    return pi_error_create(PI_ERROR_FORMAT, "`profileinsight tree` shows it",
                           "it is a call tree, which has no timeline");
}

static const struct pi_reader reader = {.name = "timemory", .probe = pi_is_result, .read = refuse};
const struct pi_reader *const pi_result_readers[] = {&reader, NULL};

void pi_parser_fail(struct pi_result_parser *parser, struct pi_error *error)
{
    parser->stream.has_stopped |= error != NULL;
    if (parser->stream.error)
        pi_error_destroy(error);
    else
        parser->stream.error = error;
}

struct pi_json_value pi_parser_take(struct pi_result_parser *parser)
{
    struct pi_json_value value;
    return pi_json_stream_take(&parser->stream, &value) ? value : (struct pi_json_value){0};
}

static bool charge(struct pi_result_parser *parser, uint64_t bytes)
{
    if (bytes > *parser->room)
        pi_parser_fail(parser,
                       pi_error_create(PI_ERROR_LIMIT, "raise --max-memory, or give fewer files",
                                       "its call tree does not fit in the memory that is left"));
    else
        *parser->room -= bytes;
    return !parser->stream.error;
}

const char *pi_parser_intern(struct pi_result_parser *parser, const char *text)
{
    size_t before = parser->strings->bytes;
    text = text
               ? parser->publish(parser->strings, text, strlen(text), &parser->result->holds_secret)
               : NULL;
    pi_parser_fail(parser, pi_error_unless_allocated(text != NULL));
    charge(parser, parser->strings->bytes - before);
    return text;
}

const char *pi_parser_text(struct pi_result_parser *parser, struct pi_json_value value)
{
    return value.text && pi_json_is_string(&value)
               ? pi_parser_intern(parser, pi_json_text(value, &parser->buffer))
               : NULL;
}

double pi_json_real(struct pi_json_value value)
{
    char text[400];
    double number;
    if (!value.text || value.length >= sizeof text)
        return NAN;
    memcpy(text, value.text, value.length);
    text[value.length] = '\0';
    const char *end = pi_parse_number(text, '.', &number);
    return end && !*end && fabs(number) <= LARGEST_NUMBER ? number : NAN;
}

static uint32_t number_of_last(struct pi_result_parser *parser, bool is_added, size_t count)
{
    pi_parser_fail(parser, pi_error_unless_allocated(is_added && count < PI_NONE));
    return charge(parser, BYTES_PER_ITEM) ? (uint32_t)count - 1 : PI_NONE;
}

bool pi_parser_check_depth(struct pi_result_parser *parser, size_t depth)
{
    if (depth > PI_DEEPEST_REGION)
        pi_parser_fail(parser, pi_error_create(PI_ERROR_LIMIT, "limit the depth when measuring",
                                               "its regions nest over %d deep", PI_DEEPEST_REGION));
    return depth <= PI_DEEPEST_REGION;
}

uint32_t pi_parser_add_row(struct pi_result_parser *parser, struct pi_result_row row)
{
    bool is_added = PI_PUSH(&parser->result->rows, row);
    return number_of_last(parser, is_added, parser->result->rows.count);
}

uint32_t pi_parser_add_value(struct pi_result_parser *parser, struct pi_result_value value)
{
    bool is_added = PI_PUSH(&parser->result->values, value);
    return number_of_last(parser, is_added, parser->result->values.count);
}

uint32_t pi_parser_add_component(struct pi_result_parser *parser,
                                 struct pi_tree_component component)
{
    if (parser->result->components.count >= MOST_COMPONENTS)
        pi_parser_fail(parser, pi_error_create(PI_ERROR_LIMIT, NULL, "it has over %d components",
                                               MOST_COMPONENTS));
    bool is_added = component.name && PI_PUSH(&parser->result->components, component);
    return number_of_last(parser, is_added, parser->result->components.count);
}

double pi_convert_unit(const char **unit)
{
    static const struct {
        const char *names;
        const char *unit;
        double factor;
    } units[] = {
        {"^psec$", PI_UNIT_NS, 1e-3},      {"^nsec$|^ns$", PI_UNIT_NS, 1},
        {"^usec$|^us$", PI_UNIT_NS, 1e3},  {"^msec$|^ms$", PI_UNIT_NS, 1e6},
        {"^csec$", PI_UNIT_NS, 1e7},       {"^dsec$", PI_UNIT_NS, 1e8},
        {"^sec$|^s$", PI_UNIT_NS, 1e9},    {"^min$", PI_UNIT_NS, 6e10},
        {"^hr$", PI_UNIT_NS, 3.6e12},      {"^B$|^byte$", PI_UNIT_BYTES, 1},
        {"^KB$|^kB$", PI_UNIT_BYTES, 1e3}, {"^MB$", PI_UNIT_BYTES, 1e6},
        {"^GB$", PI_UNIT_BYTES, 1e9},      {"^TB$", PI_UNIT_BYTES, 1e12},
        {"^KiB$", PI_UNIT_BYTES, 0x1p10},  {"^MiB$", PI_UNIT_BYTES, 0x1p20},
        {"^GiB$", PI_UNIT_BYTES, 0x1p30},  {"^TiB$", PI_UNIT_BYTES, 0x1p40},
    };
    *unit = *unit ? *unit : "";
    for (size_t i = 0; i < PI_COUNT(units); i++) {
        if (pi_matches(*unit, units[i].names)) {
            *unit = units[i].unit;
            return units[i].factor;
        }
    }
    return 1;
}

void pi_scale_figures(struct pi_figures *figures, double factor, bool is_level)
{
    figures->total *= is_level ? NAN : factor;
    figures->self *= is_level ? NAN : factor;
    figures->mean *= factor;
    figures->min *= factor;
    figures->max *= factor;
    figures->squares *= factor * factor;
}

/* Our own files repeat their figures under "timemory", for other tools. */
static void parse_document(struct pi_result_parser *parser)
{
    struct pi_json_stream *stream = &parser->stream;
    struct pi_json_key key;
    bool is_entered = pi_json_stream_enter(stream, '{');
    while (is_entered && pi_json_stream_next_member(stream, &key)) {
        if (strcmp(key.text, "profileinsight") == 0 && !parser->result->format)
            pi_parse_toolkit(parser);
        else if (strcmp(key.text, "timemory") == 0 && !parser->result->format)
            pi_parse_timemory(parser);
        else
            pi_json_stream_skip(stream);
    }
}

struct pi_error *pi_read_result(struct pi_source *source, struct pi_strings *strings,
                                pi_text_publisher *publish, uint64_t *room,
                                struct pi_result *result)
{
    struct pi_result_parser parser = {
        .stream.source = source, .result = result, .strings = strings, .publish = publish};
    parser.room = room;
    result->rank = -1;
    char blanks[PI_SOURCE_HEAD];
    size_t got;
    size_t lead = (size_t)(skip_to_document(source->head, source->head_size) - source->head);
    pi_parser_fail(&parser, lead > 0 ? pi_source_read(source, blanks, lead, &got) : NULL);
    parse_document(&parser);
    result->is_truncated = parser.stream.has_stopped;
    /* Reading on to the end checks a compressed stream's sum. */
    result->is_repaired = pi_json_stream_peek(&parser.stream) || parser.stream.repairs > 0;
    result->is_truncated |= pi_source_ending(source) != PI_SOURCE_WHOLE;
    free(parser.buffer.items);
    return pi_json_stream_close(&parser.stream);
}

void pi_result_deinit(struct pi_result *result)
{
    free(result->components.items);
    free(result->rows.items);
    free(result->values.items);
}
