/* The careful parser, which also teaches the fast one. */
#include "base/json_scan.h"

#include <string.h>

#include "base/json_scan_tokens.h"

#define UNWANTED (PI_JSON_SLOTS - 1)
/* Objects with more values or longer text than this are not worth learning. */
#define MOST_LEARNED_VALUES 96
#define MOST_LEARNED_NODES 256

struct parse {
    struct pi_json_cursor cursor;
    const struct pi_json_schema *schema;
    struct pi_json_record *record;
    bool is_learnable;
    size_t value_count;
    struct pi_json_value values[MOST_LEARNED_VALUES];
    uint8_t slots[MOST_LEARNED_VALUES];
};

static void forget_layouts(struct pi_json_scanner *scanner)
{
    scanner->nodes[0] = (struct pi_json_node){0};
    scanner->node_count = 1;
}

void pi_json_scanner_init(struct pi_json_scanner *scanner, const struct pi_json_schema *schema)
{
    scanner->schema = schema;
    scanner->match = pi_json_avx2_matcher();
    if (!scanner->match)
        scanner->match = pi_json_neon_matcher();
    if (!scanner->match)
        scanner->match = pi_json_match_portable;
    forget_layouts(scanner);
}

/* The child of `parent` with this text, new if need be. */
static size_t add_node(struct pi_json_scanner *scanner, size_t parent, const char *text,
                       size_t length, enum pi_json_action action, uint8_t slot)
{
    uint16_t *link = &scanner->nodes[parent].child;
    for (; *link; link = &scanner->nodes[*link].sibling) {
        const struct pi_json_node *node = &scanner->nodes[*link];
        if (node->length == length && node->action == action && !memcmp(node->text, text, length))
            return *link;
    }
    *link = (uint16_t)scanner->node_count++;
    struct pi_json_node *node = &scanner->nodes[*link];
    *node = (struct pi_json_node){.mask = (uint32_t)((UINT64_C(1) << length) - 1),
                                  .length = (uint8_t)length,
                                  .action = (uint8_t)action,
                                  .slot = slot};
    memcpy(node->text, text, length);
    return *link;
}

static size_t add_text(struct pi_json_scanner *scanner, size_t parent, const char *text,
                       const char *end, enum pi_json_action action, uint8_t slot)
{
    size_t length = (size_t)(end - text);
    for (; length > PI_JSON_VECTOR; text += PI_JSON_VECTOR, length -= PI_JSON_VECTOR)
        parent = add_node(scanner, parent, text, PI_JSON_VECTOR, PI_JSON_GO_ON, UNWANTED);
    return add_node(scanner, parent, text, length, action, slot);
}

static void learn(struct pi_json_scanner *scanner, const struct parse *parse, const char *text)
{
    size_t fixed_bytes = (size_t)(parse->cursor.at - text);
    for (size_t i = 0; i < parse->value_count; i++)
        fixed_bytes -= parse->values[i].length;
    size_t most_nodes = fixed_bytes / PI_JSON_VECTOR + 2 * parse->value_count + 2;
    if (most_nodes > MOST_LEARNED_NODES)
        return;
    if (scanner->node_count + most_nodes > PI_COUNT(scanner->nodes))
        forget_layouts(scanner);
    size_t node = 0;
    for (size_t i = 0; i < parse->value_count; i++) {
        const struct pi_json_value *value = &parse->values[i];
        bool is_composite = value->type == PI_JSON_COMPOSITE;
        enum pi_json_action action = is_composite                    ? PI_JSON_TAKE_COMPOSITE
                                     : value->type == PI_JSON_NUMBER ? PI_JSON_TAKE_NUMBER
                                                                     : PI_JSON_TAKE_STRING;
        node = add_text(scanner, node, text, value->text + is_composite, action, parse->slots[i]);
        text = value->text + value->length;
    }
    add_text(scanner, node, text, parse->cursor.at, PI_JSON_FINISH, UNWANTED);
}

static bool is_key(const struct pi_json_value *key, const char *name)
{
    return name && *name == *key->text && strlen(name) == key->length &&
           memcmp(name, key->text, key->length) == 0;
}

static uint8_t slot_of(const struct pi_json_schema *schema, const struct pi_json_value *key,
                       bool is_nested)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].is_nested == is_nested && is_key(key, schema->fields[i].key))
            return schema->fields[i].slot;
    return UNWANTED;
}

static enum pi_scan take_member_value(struct parse *parse, uint8_t slot)
{
    struct pi_json_value value;
    enum pi_scan status = pi_json_take_value(&parse->cursor, &value);
    if (status != PI_SCAN_OK || value.type == PI_JSON_WORD)
        return status;
    /* A key seen twice after a repair means that two objects have run together. */
    bool is_mended = parse->cursor.is_lenient || parse->cursor.repairs > 0;
    if (is_mended && slot != UNWANTED && pi_json_get(parse->record, slot))
        return PI_SCAN_BROKEN;
    parse->record->values[slot] = value;
    parse->record->present |= UINT32_C(1) << slot;
    parse->is_learnable &= parse->value_count < MOST_LEARNED_VALUES;
    if (parse->is_learnable) {
        parse->values[parse->value_count] = value;
        parse->slots[parse->value_count++] = slot;
    }
    return PI_SCAN_OK;
}

/* Moves to the next byte that is no space. False at the end. */
static bool peek(struct pi_json_cursor *cursor)
{
    cursor->at = pi_json_skip_space(cursor->at, cursor->end);
    return cursor->at < cursor->end;
}

/* From a key's opening quote to its value. */
static enum pi_scan take_key_and_colon(struct pi_json_cursor *cursor, struct pi_json_value *key)
{
    enum pi_scan status = pi_json_take_key(cursor, key);
    if (status != PI_SCAN_OK || !peek(cursor))
        return PI_SCAN_INCOMPLETE;
    if (*cursor->at++ != ':')
        return PI_SCAN_BROKEN;
    return peek(cursor) ? PI_SCAN_OK : PI_SCAN_INCOMPLETE;
}

static enum pi_scan take_members(struct parse *parse)
{
    struct pi_json_cursor *cursor = &parse->cursor;
    bool is_nested = false;
    char previous = *cursor->at++; /* '{', ',', or 'v' after a value. */
    while (peek(cursor)) {
        char c = *cursor->at;
        if (c == ',' || c == '}') {
            cursor->repairs += previous == ',' || (c == ',' && previous == '{');
            cursor->at++;
            if (c == '}' && !is_nested)
                return PI_SCAN_OK;
            is_nested &= c == ',';
            previous = c == ',' ? ',' : 'v';
            continue;
        }
        if (c != '"' || previous == 'v')
            return PI_SCAN_BROKEN;
        struct pi_json_value key;
        enum pi_scan status = take_key_and_colon(cursor, &key);
        if (status != PI_SCAN_OK)
            return status;
        if (!is_nested && *cursor->at == '{' && is_key(&key, parse->schema->nested_key)) {
            is_nested = true;
            previous = *cursor->at++;
            continue;
        }
        status = take_member_value(parse, slot_of(parse->schema, &key, is_nested));
        if (status != PI_SCAN_OK)
            return status;
        previous = 'v';
    }
    return PI_SCAN_INCOMPLETE;
}

enum pi_scan pi_json_parse_object(struct pi_json_scanner *scanner, const char **cursor,
                                  const char *end, struct pi_json_record *record)
{
    struct parse parse;
    parse.schema = scanner->schema;
    parse.record = record;
    enum pi_scan status = PI_SCAN_BROKEN;
    for (uint32_t attempt = 0; attempt < 2 && status == PI_SCAN_BROKEN; attempt++) {
        parse.cursor = (struct pi_json_cursor){*cursor, end, 0, attempt > 0};
        parse.is_learnable = attempt == 0;
        parse.value_count = 0;
        record->present = 0;
        status = take_members(&parse);
    }
    if (status != PI_SCAN_OK)
        return status;
    record->repairs = parse.cursor.repairs;
    if (parse.is_learnable && record->repairs == 0)
        learn(scanner, &parse, *cursor);
    *cursor = parse.cursor.at;
    return PI_SCAN_OK;
}
