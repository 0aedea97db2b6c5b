/*
 * Holds each vector matcher equal to the portable one, and that to the careful parser, on random
 * and mutated objects. Needs only src/base/json_scan*.c and text.c, so it is easily cross-compiled.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_scan.h"
#include "random.h"

#define LAYOUTS 200
#define OBJECTS_PER_LAYOUT 40

static const struct pi_json_field fields[] = {
    {"ph", 0, false},   {"name", 1, false}, {"ts", 2, false},
    {"dims", 3, false}, {"name", 4, true},  {"ts", 5, true},
    {"dims", 6, true},  {"", 7, false},     {"a key that is longer than one vector", 8, true},
};
static const struct pi_json_schema schema = {fields, PI_COUNT(fields), "args"};

/* Objects from one `layout` seed differ in their values only. */
struct maker {
    uint64_t layout;
    uint64_t values;
    size_t size;
    char text[16 * PI_KIB];
};

static void put(struct maker *maker, const char *text)
{
    memcpy(maker->text + maker->size, text, strlen(text));
    maker->size += strlen(text);
}

static void put_run(struct maker *maker, const char *alphabet, size_t least, size_t most)
{
    for (size_t left = least + random_below(&maker->values, most - least + 1); left > 0; left--)
        maker->text[maker->size++] = alphabet[random_below(&maker->values, strlen(alphabet))];
}

static void put_string(struct maker *maker)
{
    put(maker, "\"");
    put_run(maker, "abcXYZ019 !#,:[]{}|;=~\x7f", 0, 70);
    put(maker, "\"");
}

static void put_array(struct maker *maker)
{
    /* Now and then deeper than the fast path goes. */
    size_t depth = random_below(&maker->values, random_below(&maker->values, 20) ? 4 : 40);
    put(maker, "[");
    for (size_t level = 0; level < depth; level++)
        put(maker, level % 2 ? "[1,\n" : "{\"k\":");
    put_string(maker);
    while (depth-- > 0)
        put(maker, depth % 2 ? "]" : "}");
    put(maker, "]");
}

static void put_members(struct maker *maker)
{
    static const char *const spaces[] = {"", " ", "\r\n\t", "\n                                  "};
    static const char *const words[] = {"true", "null", "{}"};
    for (size_t left = 1 + random_below(&maker->layout, 5); left > 0; left--) {
        put(maker, RANDOM_ITEM(&maker->layout, spaces));
        put(maker, "\"");
        put(maker, RANDOM_ITEM(&maker->layout, fields).key);
        put(maker, "\":");
        put(maker, RANDOM_ITEM(&maker->layout, spaces));
        switch (random_below(&maker->layout, 4)) {
        case 0: put_string(maker); break;
        case 1: put_run(maker, "0123456789.-", 1, 40); break;
        case 2: put_array(maker); break;
        default: put(maker, RANDOM_ITEM(&maker->layout, words));
        }
        put(maker, left > 1 ? "," : "");
    }
}

static void make_object(struct maker *maker, uint64_t layout)
{
    maker->layout = layout;
    maker->size = 0;
    put(maker, "{");
    put_members(maker);
    if (layout % 2) {
        put(maker, ", \"args\": {");
        put_members(maker);
        put(maker, "}");
    }
    put(maker, "},{");
}

static void mutate(struct maker *maker)
{
    static const char syntax[] = "\"\\{}[],: e+\n";
    size_t at = 1 + random_below(&maker->values, maker->size - 1);
    switch (random_below(&maker->values, 4)) {
    case 0: maker->size = at; break;
    case 1: memmove(maker->text + at, maker->text + at + 1, --maker->size - at); break;
    case 2: maker->text[at] = RANDOM_ITEM(&maker->values, syntax); break;
    default: maker->text[at] = (char)random_next(&maker->values);
    }
}

struct outcome {
    const char *after; /* NULL when the object is refused. */
    struct pi_json_record record;
};

static bool agree(const struct outcome *a, const struct outcome *b)
{
    if (!a->after || a->after != b->after)
        return a->after == b->after;
    bool same = a->record.present == b->record.present && a->record.repairs == b->record.repairs;
    for (int slot = 0; same && slot < PI_JSON_SLOTS; slot++) {
        const struct pi_json_value *left = pi_json_get(&a->record, slot);
        const struct pi_json_value *right = &b->record.values[slot];
        same = !left || (left->text == right->text && left->length == right->length &&
                         left->type == right->type);
    }
    return same;
}

static void require(bool holds, const char *who, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "%s disagrees with the portable matcher on:\n%s\n", who, text);
    exit(EXIT_FAILURE);
}

/* Whether the fast path took the object. */
static bool check(struct pi_json_scanner *scanner, const struct maker *maker)
{
    /* No more padding than the contract gives, so that a sanitizer sees a load past it. */
    char *text = calloc(maker->size + PI_JSON_PADDING, 1);
    if (!text)
        abort();
    memcpy(text, maker->text, maker->size);
    struct outcome portable;
    struct outcome other;
    portable.after = pi_json_match_portable(scanner->nodes, text, &portable.record);
    pi_json_matcher *const vectors[] = {pi_json_avx2_matcher(), pi_json_neon_matcher()};
    for (size_t i = 0; i < PI_COUNT(vectors); i++) {
        if (!vectors[i])
            continue;
        other.after = vectors[i](scanner->nodes, text, &other.record);
        require(agree(&portable, &other), i == 0 ? "AVX2" : "NEON", text);
    }
    other.after = text;
    if (pi_json_parse_object(scanner, &other.after, text + maker->size, &other.record) !=
        PI_SCAN_OK)
        other.after = NULL;
    bool is_matched = portable.after != NULL;
    require(!is_matched || agree(&portable, &other), "The careful parser", text);
    free(text);
    return is_matched;
}

int main(void)
{
    static struct pi_json_scanner scanner;
    static struct maker maker;
    pi_json_scanner_init(&scanner, &schema);
    size_t matched[2] = {0}; /* Clean objects, and mutated ones. */
    for (uint64_t layout = 0; layout < LAYOUTS; layout++) {
        for (size_t i = 0; i < OBJECTS_PER_LAYOUT; i++) {
            make_object(&maker, layout);
            if (i % 2)
                mutate(&maker);
            matched[i % 2] += check(&scanner, &maker);
        }
    }
    size_t each = LAYOUTS * OBJECTS_PER_LAYOUT / 2;
    printf("AVX2 %s, NEON %s. The fast path took %zu of %zu clean objects, and %zu mutated ones.\n",
           pi_json_avx2_matcher() ? "checked" : "absent",
           pi_json_neon_matcher() ? "checked" : "absent", matched[0], each, matched[1]);
#ifdef __AARCH64EL__
    if (!pi_json_neon_matcher())
        return EXIT_FAILURE;
#endif
    return matched[0] > each * 3 / 4 && matched[1] > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
