/*
 * timemory's JSON. In its tree layout an item is {node, children}; in its flat one, items follow
 * their parents and carry a depth. Members come in any order.
 */
#include "readers/results/timemory.h"
#include "base/text.h"

#define MOST_RANKS 100000000

/* The node being read. */
struct node {
    const char *prefix;
    double depth;
    double laps;
    double count;
    uint64_t hash;
    uint64_t rolling_hash; /* The sum of its own hash and its ancestors'. */
    bool is_dummy;
    size_t lanes[FIELD_COUNT];
    double fields[FIELD_COUNT][MOST_LANES];
};

struct timemory {
    struct pi_result_parser *parser;
    struct node node;

    struct pi_timemory_component component;

    /* Of the flat layout. */
    struct pi_keys paths;      /* By depth and rolling hash, */
    PI_VECTOR(uint32_t) lasts; /* the latest row. */
    uint32_t path[PI_DEEPEST_REGION + 1];
    size_t depth;
};

static bool is(const struct pi_json_key *key, const char *text)
{
    return strcmp(key->text, text) == 0;
}

/* One value, an array, or a pair or tuple written as an object. */
static size_t split_lanes(struct pi_json_value value, struct pi_json_value *lanes)
{
    lanes[0] = value;
    if (!value.text || value.type != PI_JSON_COMPOSITE)
        return value.text != NULL;
    struct pi_json_value key;
    struct pi_json_value *keys = *value.text == '{' ? &key : NULL;
    size_t count = 0;
    while (count < MOST_LANES && pi_json_next(&value, keys, &lanes[count]))
        count += !keys || !pi_json_equals(keys, "cereal_class_version");
    return count;
}

static void set_field(struct node *node, enum field field, struct pi_json_value value)
{
    struct pi_json_value lanes[MOST_LANES];
    node->lanes[field] = split_lanes(value, lanes);
    for (size_t i = 0; i < node->lanes[field]; i++)
        node->fields[field][i] = pi_json_real(lanes[i]);
}

static void set_entry(struct node *node, struct pi_json_value entry)
{
    node->laps = pi_json_real(pi_json_at(entry, "laps"));
    set_field(node, TOTAL, pi_json_at(entry, "repr_data"));
}

static void set_stats(struct node *node, struct pi_json_value stats)
{
    static const char *const keys[] = {
        [SUM] = "sum", [MIN] = "min", [MAX] = "max", [DEVIATION] = "stddev"};
    for (struct pi_json_value key, value; pi_json_next(&stats, &key, &value);) {
        node->count = pi_json_equals(&key, "count") ? pi_json_real(value) : node->count;
        for (enum field field = SUM; field < FIELD_COUNT; field++)
            if (pi_json_equals(&key, keys[field]))
                set_field(node, field, value);
    }
}

static void read_node_member(struct timemory *reader, const struct pi_json_key *key)
{
    struct node *node = &reader->node;
    struct pi_json_value value = pi_parser_take(reader->parser);
    if (is(key, "prefix")) {
        node->prefix = pi_parser_text(reader->parser, value);
    } else if (is(key, "depth")) {
        node->depth = pi_json_real(value);
    } else if (is(key, "hash") || is(key, "rolling_hash")) {
        *(is(key, "hash") ? &node->hash : &node->rolling_hash) = (uint64_t)pi_json_whole(value, 0);
    } else if (is(key, "is_dummy")) {
        node->is_dummy = pi_json_equals(&value, "true");
    } else if (is(key, "entry")) {
        set_entry(node, value);
    } else if (is(key, "stats")) {
        set_stats(node, value);
    } else if (is(key, "inclusive")) {
        set_entry(node, pi_json_at(value, "entry"));
        set_stats(node, pi_json_at(value, "stats"));
    } else if (is(key, "exclusive")) { /* Its statistics mean nothing. */
        set_field(node, SELF, pi_json_at(value, "entry.repr_data"));
    }
}

static void clear_node(struct node *node)
{
    memset(node, 0, offsetof(struct node, fields));
}

static void keep_node(struct timemory *reader, uint32_t row, const char *name)
{
    const struct node *node = &reader->node;
    struct pi_result *result = reader->parser->result;
    bool has_run = node->laps >= 1 || node->count >= 1;
    if (reader->parser->stream.has_stopped || node->is_dummy || (node->hash == 0 && !has_run))
        return;
    result->rows.items[row].name = name;
    result->skipped += !name || (has_run && node->lanes[TOTAL] == 0);
    for (uint32_t lane = 0; name && has_run && lane < node->lanes[TOTAL]; lane++) {
        struct draft draft = {row, lane, node->laps, node->count, {0}};
        for (enum field field = 0; field < FIELD_COUNT; field++)
            draft.fields[field] = lane < node->lanes[field] ? node->fields[field][lane] : NAN;
        /* The value is added now, so that it counts against the limit on memory. */
        if (pi_parser_add_value(reader->parser, (struct pi_result_value){0}) != PI_NONE)
            pi_parser_fail(reader->parser,
                           pi_error_unless_allocated(PI_PUSH(&reader->component.drafts, draft)));
    }
}

/* "|3|0>>>   |_solve" is "solve", with the rank, the thread and an indent. */
static const char *strip_prefix(const char *prefix, size_t depth)
{
    const char *at = prefix + strspn(prefix, "|:0123456789");
    if (!pi_starts_with(at, ">>> "))
        return prefix;
    at += 4;
    const char *branch = at + strspn(at, " ");
    return depth > 0 && pi_starts_with(branch, "|_") ? branch + 2 : at;
}

/* Rows that only other threads had may come late, so the hashes go before the order. */
static void keep_flat_node(struct timemory *reader, uint32_t row)
{
    struct pi_result_parser *parser = reader->parser;
    const struct node *node = &reader->node;
    size_t depth = (size_t)pi_at_most(pi_at_least(node->depth, 0), PI_DEEPEST_REGION + 1);
    const uint64_t parent_key[] = {depth - 1, node->rolling_hash - node->hash};
    if (!PI_RESERVE(&reader->lasts, reader->paths.count + 1) || !reader->lasts.items) {
        pi_parser_fail(parser, pi_error_no_memory());
        return;
    }
    uint32_t known = node->hash ? pi_keys_find(&reader->paths, parent_key) : PI_NONE;
    depth = known != PI_NONE ? depth : pi_min_size(depth, reader->depth);
    parser->result->rows.items[row].parent = known != PI_NONE ? reader->lasts.items[known]
                                             : depth > 0      ? reader->path[depth - 1]
                                                              : PI_NONE;
    if (!pi_parser_check_depth(parser, depth))
        return;
    uint32_t number = pi_keys_add(&reader->paths, (uint64_t[]){depth, node->rolling_hash});
    pi_parser_fail(parser, pi_error_unless_allocated(number != PI_NONE));
    if (number == PI_NONE)
        return;
    reader->component.is_flat = true;
    reader->lasts.items[number] = reader->path[depth] = row;
    reader->depth = depth + 1;
    keep_node(reader, row, pi_parser_intern(parser, strip_prefix(node->prefix, depth)));
}

static void read_tree_node(struct timemory *reader, uint32_t row)
{
    struct pi_json_stream *stream = &reader->parser->stream;
    struct pi_json_key key;
    clear_node(&reader->node);
    bool is_entered = pi_json_stream_enter(stream, '{');
    while (is_entered && pi_json_stream_next_member(stream, &key))
        read_node_member(reader, &key);
    keep_node(reader, row, reader->node.prefix);
    clear_node(&reader->node);
}

/* The rows from `first` on are of this rank. */
static void set_rank(struct timemory *reader, size_t first, int64_t rank)
{
    struct pi_result *result = reader->parser->result;
    rank = pi_min(pi_max(rank, 0), MOST_RANKS);
    for (size_t i = first; i < result->rows.count; i++)
        result->rows.items[i].rank = rank;
    result->last_rank = pi_max(result->last_rank, rank);
    reader->depth = 0;
    pi_keys_deinit(&reader->paths);
}

// NOLINTNEXTLINE(misc-no-recursion): PI_DEEPEST_REGION deep
static void read_items(struct timemory *reader, uint32_t parent, size_t depth);

// NOLINTNEXTLINE(misc-no-recursion)
static void read_item(struct timemory *reader, uint32_t parent, size_t depth)
{
    struct pi_json_stream *stream = &reader->parser->stream;
    if (!pi_json_stream_enter(stream, '{') || !pi_parser_check_depth(reader->parser, depth))
        return;
    uint32_t row = pi_parser_add_row(reader->parser, (struct pi_result_row){.parent = parent});
    clear_node(&reader->node);
    for (struct pi_json_key key; row != PI_NONE && pi_json_stream_next_member(stream, &key);) {
        if (is(&key, "node"))
            read_tree_node(reader, row);
        else if (is(&key, "children"))
            read_items(reader, row, depth + 1);
        else
            read_node_member(reader, &key);
    }
    if (reader->node.prefix && depth == 0 && !stream->has_stopped)
        keep_flat_node(reader, row);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_items(struct timemory *reader, uint32_t parent, size_t depth)
{
    struct pi_json_stream *stream = &reader->parser->stream;
    bool is_entered = pi_json_stream_enter(stream, '[');
    while (is_entered && pi_json_stream_next(stream))
        read_item(reader, parent, depth);
}

/* {rank, graph}. Returns the rank. */
static int64_t read_rank(struct timemory *reader, int64_t rank)
{
    struct pi_json_stream *stream = &reader->parser->stream;
    bool is_entered = pi_json_stream_enter(stream, '{');
    for (struct pi_json_key key; is_entered && pi_json_stream_next_member(stream, &key);) {
        if (is(&key, "graph"))
            read_items(reader, PI_NONE, 0);
        else if (is(&key, "rank"))
            rank = pi_json_whole(pi_parser_take(reader->parser), rank);
        else
            pi_json_stream_skip(stream);
    }
    return rank;
}

/* A list of one rank's items, or of ranks, each a list or an object. */
static void read_graph(struct timemory *reader, bool has_rank_objects)
{
    struct pi_json_stream *stream = &reader->parser->stream;
    bool is_entered = pi_json_stream_enter(stream, '[');
    for (int64_t rank = 0; is_entered && pi_json_stream_next(stream); rank++) {
        size_t first = reader->parser->result->rows.count;
        if (pi_json_stream_peek(stream) == '[') {
            read_items(reader, PI_NONE, 0);
            set_rank(reader, first, rank);
        } else if (has_rank_objects) {
            set_rank(reader, first, read_rank(reader, rank));
        } else {
            read_item(reader, PI_NONE, 0);
        }
    }
}

static void read_texts(struct timemory *reader, const char **texts)
{
    struct pi_json_value lanes[MOST_LANES];
    size_t count = split_lanes(pi_parser_take(reader->parser), lanes);
    for (size_t i = 0; i < MOST_LANES && count > 0; i++)
        texts[i] = i < count    ? pi_parser_text(reader->parser, lanes[i])
                   : count == 1 ? texts[0]
                                : NULL;
}

static void read_component(struct pi_result_parser *parser, const char *name)
{
    struct timemory reader = {parser, .paths = {.key_size = 2 * sizeof(uint64_t)}};
    size_t first = parser->result->values.count;
    bool is_entered = pi_json_stream_enter(&parser->stream, '{');
    for (struct pi_json_key key; is_entered && pi_json_stream_next_member(&parser->stream, &key);) {
        if (pi_matches(key.text, "^graph$|^mpi$|^upcxx$|^ranks$") &&
            parser->result->values.count == first)
            read_graph(&reader, is(&key, "ranks"));
        else if (is(&key, "type"))
            read_texts(&reader, reader.component.labels);
        else if (is(&key, "description"))
            read_texts(&reader, reader.component.descriptions);
        else if (is(&key, "unit_repr"))
            read_texts(&reader, reader.component.units);
        else if (is(&key, "unit_value"))
            reader.component.unit_value = pi_json_real(pi_parser_take(parser));
        else
            pi_json_stream_skip(&parser->stream);
    }
    pi_finish_timemory_component(parser, &reader.component, name, first);
    free(reader.component.drafts.items);
    free(reader.lasts.items);
    pi_keys_deinit(&reader.paths);
}

/* The stream's own keys are too short for components' names. */
void pi_parse_timemory(struct pi_result_parser *parser)
{
    struct pi_json_stream *stream = &parser->stream;
    parser->result->format = "timemory";
    bool is_entered = pi_json_stream_enter(stream, '{');
    while (is_entered && pi_json_stream_next(stream) && pi_json_stream_peek(stream) != '}') {
        const char *name = pi_parser_text(parser, pi_parser_take(parser));
        if (name && pi_json_stream_enter(stream, ':'))
            read_component(parser, name);
        else
            stream->has_stopped = true;
    }
    if (is_entered)
        pi_json_stream_enter(stream, '}');
}
