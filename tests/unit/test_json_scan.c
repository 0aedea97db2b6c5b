#include "base/json_value.h"
#include "support.h"

enum {
    NAME,
    START,
    DIMS,
};

static const struct pi_json_field fields[] = {
    {"name", NAME, false}, {"ts", START, false}, {"dims", DIMS, true}};
static const struct pi_json_schema schema = {fields, PI_COUNT(fields), "args"};

static struct pi_json_scanner scanner;
static struct pi_json_record record;
static char input[256 * PI_KIB]; /* What `record` points into. */

static enum pi_scan scan(const char *text)
{
    size_t size = strlen(text);
    require(size + PI_JSON_PADDING <= sizeof input);
    memcpy(input, text, size + 1);
    memset(input + size, 0, PI_JSON_PADDING);
    pi_json_scanner_init(&scanner, &schema);
    const char *cursor = input;
    enum pi_scan status = pi_json_scan_object(&scanner, &cursor, input + size, &record);
    assert_true(status == PI_SCAN_OK ? cursor[-1] == '}' : cursor == input);
    return status;
}

static void assert_value(int slot, const char *text, enum pi_json_type type)
{
    const struct pi_json_value *value = pi_json_get(&record, slot);
    require(value);
    assert_int_equal(value->length, strlen(text));
    assert_memory_equal(value->text, text, value->length);
    assert_int_equal(value->type, type);
}

TEST(picks_members_in_any_order_and_at_their_own_level)
{
    assert_int_equal(scan("{\"args\": {\"name\": 1, \"dims\": [[2], \"]\"]}, \"dims\": 3,\r\n"
                          "\"ts\": -1.5e3, \"other\": {\"ts\": 4}, \"name\": \"mm\"}"),
                     PI_SCAN_OK);
    assert_value(NAME, "mm", PI_JSON_STRING);
    assert_value(START, "-1.5e3", PI_JSON_NUMBER);
    assert_value(DIMS, "[[2], \"]\"]", PI_JSON_COMPOSITE);
    assert_int_equal(record.repairs, 0);
}

TEST(valid_escapes_and_utf8_are_no_repairs)
{
    assert_int_equal(scan("{\"name\": \"\\\"é\\\\\", \"ts\": null}"), PI_SCAN_OK);
    assert_value(NAME, "\\\"é\\\\", PI_JSON_RAW_STRING);
    assert_null(pi_json_get(&record, START));
    assert_int_equal(record.repairs, 0);
}

TEST(reads_past_bad_strings_and_counts_them)
{
    static const char *const names[] = {
        "C:\\Users\\a.py", "ends in \\", "say \"hi\" twice", "f(\"a\", \"b\")", "two\nlines",
        "stray \xff",      "\\u12",
    };
    for (size_t i = 0; i < PI_COUNT(names); i++) {
        char text[128];
        snprintf(text, sizeof text, "{\"name\": \"%s\", \"ts\": 7},", names[i]);
        assert_int_equal(scan(text), PI_SCAN_OK);
        assert_value(NAME, names[i], PI_JSON_RAW_STRING);
        assert_value(START, "7", PI_JSON_NUMBER);
        assert_int_equal(record.repairs, 1);
    }
}

TEST(reads_past_bad_words_and_commas_and_counts_them)
{
    static const char *const objects[] = {
        "{\"ts\": 7,}",
        "{,\"ts\": 7}",
        "{\"x\": 1,, \"ts\": 7}",
        "{\"name\": NaN, \"ts\": 7}",
        "{\"name\": -Infinity, \"ts\": 7}",
        "{\"name\": , \"ts\": 7}",
        "{\"args\": {\"x\": 1,}, \"ts\": 7}",
    };
    for (size_t i = 0; i < PI_COUNT(objects); i++) {
        assert_int_equal(scan(objects[i]), PI_SCAN_OK);
        assert_null(pi_json_get(&record, NAME));
        assert_value(START, "7", PI_JSON_NUMBER);
        assert_int_equal(record.repairs, 1);
    }
}

TEST(refuses_what_it_would_have_to_guess)
{
    static const char *const objects[] = {
        "{\"ts\" 7},",
        "{\"ts\": 7 \"name\": \"a\"},",
        "{\"x\": [1}, \"ts\": 7},",
        "{\"ts\": 1, \"name\": \"cut{\"name\": \"next\", \"ts\": 2},",
        "{\"ts\": 1, \"x\": NaN, \"ts\": 2},",
    };
    for (size_t i = 0; i < PI_COUNT(objects); i++)
        assert_int_equal(scan(objects[i]), PI_SCAN_BROKEN);
}

TEST(every_prefix_asks_for_more)
{
    char text[] = "{\"name\": \"a\\\"b\", \"ts\": 12.5, \"args\": {\"dims\": [[1], \"x\"]}}";
    for (size_t size = strlen(text) - 1; size > 0; size--) {
        text[size] = '\0';
        assert_int_equal(scan(text), PI_SCAN_INCOMPLETE);
    }
}

/* {"name": BEFORE, `count` times OPEN, `count` times CLOSE, AFTER} */
static enum pi_scan scan_repeated(const char *before, const char *open, const char *close,
                                  const char *after, size_t count)
{
    struct buffer buffer;
    FILE *out = buffer_open(&buffer);
    fprintf(out, "{\"name\": %s", before);
    put_repeated(out, open, count);
    put_repeated(out, close, count);
    fprintf(out, "%s},", after);
    enum pi_scan status = scan(buffer_close(&buffer));
    free(buffer.bytes);
    return status;
}

TEST(nesting_has_a_limit)
{
    assert_int_equal(scan_repeated("", "[", "]", "", PI_JSON_MAX_DEPTH), PI_SCAN_OK);
    assert_int_equal(scan_repeated("", "[", "]", "", PI_JSON_MAX_DEPTH + 1), PI_SCAN_TOO_DEEP);
}

TEST(only_a_mended_string_has_a_short_limit)
{
    assert_int_equal(scan_repeated("\"", "x", "", "\"", 100 * PI_KIB), PI_SCAN_OK);
    assert_int_equal(scan_repeated("\"a\"b", "x", "", "\"", 60 * PI_KIB), PI_SCAN_OK);
    assert_int_equal(scan_repeated("\"a\"b", "x", "", "\"", 100 * PI_KIB), PI_SCAN_BROKEN);
}

TEST(learns_clean_layouts_only)
{
    char *similar = padded("{\"name\": \"longer\", \"ts\": 22.5}");
    assert_int_equal(scan("{\"name\": \"a\", \"ts\": 1}"), PI_SCAN_OK);
    assert_ptr_equal(scanner.match(scanner.nodes, similar, &record), strchr(similar, '\0'));
    assert_value(NAME, "longer", PI_JSON_STRING);
    assert_value(START, "22.5", PI_JSON_NUMBER);
    free(similar);

    assert_int_equal(scan("{\"name\": \"a\", \"ts\": 1,}"), PI_SCAN_OK);
    assert_null(scanner.match(scanner.nodes, input, &record));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(picks_members_in_any_order_and_at_their_own_level),
        cmocka_unit_test(valid_escapes_and_utf8_are_no_repairs),
        cmocka_unit_test(reads_past_bad_strings_and_counts_them),
        cmocka_unit_test(reads_past_bad_words_and_commas_and_counts_them),
        cmocka_unit_test(refuses_what_it_would_have_to_guess),
        cmocka_unit_test(every_prefix_asks_for_more),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(only_a_mended_string_has_a_short_limit),
        cmocka_unit_test(learns_clean_layouts_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
