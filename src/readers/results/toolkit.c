/* Our toolkit's results, which docs/toolkit.md describes. */
#include "readers/results/parser.h"

#define VERSION 1
#define MOST_RANKS 100000000

struct toolkit {
    struct pi_result_parser *parser;
    struct pi_keys components; /* By name, numbered as the result's are. */
    uint32_t path[PI_DEEPEST_REGION + 1];
    size_t depth; /* Rows in the path. */
};

static bool is_at(struct pi_json_value object, const char *key, const char *text)
{
    struct pi_json_value value = pi_json_at(object, key);
    return value.text && pi_json_equals(&value, text);
}

static uint32_t component_of(struct toolkit *toolkit, struct pi_json_value name)
{
    struct pi_result_parser *parser = toolkit->parser;
    struct pi_tree_component component = {.name = pi_parser_text(parser, name)};
    if (!component.name || parser->stream.error)
        return PI_NONE;
    uint32_t number = pi_keys_add(&toolkit->components, &component.name);
    pi_parser_fail(parser, pi_error_unless_allocated(number != PI_NONE));
    return number == parser->result->components.count ? pi_parser_add_component(parser, component)
                                                      : number;
}

static void read_metric(struct toolkit *toolkit, struct pi_json_value metric)
{
    struct pi_result_parser *parser = toolkit->parser;
    uint32_t number = component_of(toolkit, pi_json_at(metric, "name"));
    if (number == PI_NONE)
        return;
    struct pi_tree_component *component = &parser->result->components.items[number];
    const char *alias = pi_parser_text(parser, pi_json_at(metric, "alias"));
    component->alias = alias && *alias ? alias : NULL;
    component->description = pi_parser_text(parser, pi_json_at(metric, "description"));
    component->unit = pi_parser_text(parser, pi_json_at(metric, "unit"));
    component->is_level = !is_at(metric, "kind", "amount");
    component->is_peak = is_at(metric, "kind", "peak");
}

static struct pi_figures figures_of(struct pi_json_value object)
{
    struct pi_figures figures = PI_NO_FIGURES;
    double deviation = NAN;
    double value = NAN;
    const struct {
        const char *key;
        double *number;
    } fields[] = {
        {"count", &figures.count}, {"value", &value},         {"sum", &figures.total},
        {"mean", &figures.mean},   {"min", &figures.min},     {"max", &figures.max},
        {"self", &figures.self},   {"deviation", &deviation}, {"weight", &figures.weight}};
    for (struct pi_json_value key, member; pi_json_next(&object, &key, &member);)
        for (size_t i = 0; i < PI_COUNT(fields); i++)
            if (pi_json_equals(&key, fields[i].key))
                *fields[i].number = pi_json_real(member);
    figures.count = figures.count >= 1 ? figures.count : 0;
    figures.weight = pi_at_least(figures.weight, 0);
    figures.mean = figures.weight > 0 ? value : figures.mean;
    figures.squares = pi_squares_of(deviation, figures.count);
    if (figures.count == 0)
        figures.mean = figures.min = figures.max = NAN;
    return figures;
}

static void read_row(struct toolkit *toolkit, struct pi_json_value object)
{
    struct pi_result_parser *parser = toolkit->parser;
    size_t stated = (size_t)pi_max(pi_json_whole_at(object, "depth", 0), 0);
    size_t depth = pi_min_size(stated, toolkit->depth);
    struct pi_result_row row = {pi_parser_text(parser, pi_json_at(object, "name")),
                                depth > 0 ? toolkit->path[depth - 1] : PI_NONE,
                                .kind = is_at(object, "kind", "step") ? PI_REGION_STEP
                                        : is_at(object, "kind", "overlapping")
                                            ? PI_REGION_OVERLAPPING
                                            : PI_REGION_NESTED};
    uint32_t number =
        pi_parser_check_depth(parser, depth) ? pi_parser_add_row(parser, row) : PI_NONE;
    if (number == PI_NONE)
        return;
    toolkit->path[depth] = number;
    toolkit->depth = depth + 1;
    parser->result->skipped += !row.name;
    double threads = pi_at_least(pi_json_real(pi_json_at(object, "thread_count")), 0);
    struct pi_json_value metrics = pi_json_at(object, "metrics");
    for (struct pi_json_value key, value; row.name && pi_json_next(&metrics, &key, &value);) {
        struct pi_result_value item = {number, component_of(toolkit, key), figures_of(value)};
        item.figures.threads = threads;
        if (item.component != PI_NONE && (item.figures.count > 0 || fabs(item.figures.total) > 0))
            pi_parser_add_value(parser, item);
    }
}

static void read_each(struct toolkit *toolkit,
                      void (*read)(struct toolkit *toolkit, struct pi_json_value item))
{
    struct pi_json_stream *stream = &toolkit->parser->stream;
    bool is_entered = pi_json_stream_enter(stream, '[');
    for (struct pi_json_value item;
         is_entered && pi_json_stream_next(stream) && pi_json_stream_take(stream, &item);)
        read(toolkit, item);
}

static void read_losses(struct pi_result_origin *origin, struct pi_json_value losses)
{
    for (struct pi_json_value key, value; pi_json_next(&losses, &key, &value);)
        *(pi_json_equals(&key, "unbalanced") ? &origin->unbalanced : &origin->dropped) +=
            pi_at_least(pi_json_real(value), 0);
}

static void read_fact(struct pi_result_parser *parser, const char *key, struct pi_json_value value)
{
    struct pi_result_origin *origin = &parser->result->origin;
    const struct {
        const char *key;
        int64_t *number;
        int64_t most;
    } numbers[] = {{"rank", &parser->result->rank, MOST_RANKS},
                   {"rank_count", &origin->rank_count, MOST_RANKS},
                   {"process_count", &origin->process_count, MOST_RANKS},
                   {"pid", &origin->pid, PI_JSON_LARGEST},
                   {"parent_pid", &origin->parent_pid, PI_JSON_LARGEST},
                   {"start_unix_ns", &origin->start_ns, PI_JSON_LARGEST},
                   {"end_unix_ns", &origin->end_ns, PI_JSON_LARGEST}};
    int64_t number = pi_json_whole(value, -1);
    for (size_t i = 0; i < PI_COUNT(numbers); i++)
        if (strcmp(key, numbers[i].key) == 0 && number >= 0 && number <= numbers[i].most)
            *numbers[i].number = number;
    if (strcmp(key, "program") == 0)
        origin->program = pi_parser_text(parser, value);
    else if (strcmp(key, "host") == 0)
        origin->host = pi_parser_text(parser, value);
    else if (strcmp(key, "job") == 0)
        origin->job = pi_parser_text(parser, value);
    else if (strcmp(key, "complete") == 0)
        origin->is_snapshot = pi_json_equals(&value, "false");
    else if (strcmp(key, "flat") == 0)
        origin->is_flat = pi_json_equals(&value, "true");
    else if (strcmp(key, "losses") == 0)
        read_losses(origin, value);
    else if (strcmp(key, "version") == 0 && number > VERSION)
        pi_parser_fail(parser, pi_error_create(PI_ERROR_FORMAT, "update ProfileInsight",
                                               "it is a result of a later release"));
}

/* A metric that the list lacks has no known unit, and so is left out. */
static void convert_units(struct pi_result *result)
{
    size_t kept = 0;
    for (size_t i = 0; i < result->values.count; i++) {
        struct pi_result_value value = result->values.items[i];
        struct pi_tree_component component = result->components.items[value.component];
        if (!component.unit || (!component.is_level && isnan(value.figures.total)))
            continue;
        pi_scale_figures(&value.figures, pi_convert_unit(&component.unit), component.is_level);
        result->values.items[kept++] = value;
    }
    result->skipped += result->values.count - kept;
    result->values.count = kept;
    for (size_t i = 0; i < result->components.count; i++)
        pi_convert_unit(&result->components.items[i].unit);
}

void pi_parse_toolkit(struct pi_result_parser *parser)
{
    struct toolkit toolkit = {parser, .components = {.key_size = sizeof(const char *)}};
    parser->result->format = "profileinsight-regions";
    parser->result->is_own = true;
    struct pi_json_key key;
    bool is_entered = pi_json_stream_enter(&parser->stream, '{');
    while (is_entered && pi_json_stream_next_member(&parser->stream, &key)) {
        if (strcmp(key.text, "metrics") == 0)
            read_each(&toolkit, read_metric);
        else if (strcmp(key.text, "rows") == 0)
            read_each(&toolkit, read_row);
        else
            read_fact(parser, key.text, pi_parser_take(parser));
    }
    convert_units(parser->result);
    pi_keys_deinit(&toolkit.components);
}
