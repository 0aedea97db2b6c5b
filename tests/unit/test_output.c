#include "base/json_writer.h"
#include "support.h"

static struct buffer output;

static void assert_written(const char *expected)
{
    assert_string_equal(buffer_close(&output), expected);
    free(output.bytes);
}

static void assert_shown(const char *text, const char *expected)
{
    pi_write_text(buffer_open(&output), text, strchr(text, '\0'));
    assert_written(expected);
}

static void assert_csv(const char *text, const char *expected)
{
    pi_write_csv_field(buffer_open(&output), text);
    assert_written(expected);
}

TEST(controls_reach_the_terminal_spelled_out)
{
    assert_shown("\x1b[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f");
    assert_shown("\xc2\x9b", "\\x9b");
    assert_shown("\x9b\xff", "\\x9b\\xff");
    assert_shown((const char[]){'\xe2', '\x80', '\xae', '\0'}, "\\u202e");
    assert_shown("é 中 😀", "é 中 😀");
}

TEST(width_counts_columns_as_shown)
{
    assert_int_equal(pi_text_width("aé"), 2);
    assert_int_equal(pi_text_width("中😀"), 4);
    assert_int_equal(pi_text_width("\x1b"), 4);
}

TEST(a_long_name_loses_its_middle)
{
    assert_int_equal(pi_write_fitted(buffer_open(&output), "abcdefghij", 10), 10);
    assert_written("abcdefghij");
    assert_int_equal(pi_write_fitted(buffer_open(&output), "abcdefghijk", 10), 10);
    assert_written("abcdef…ijk");
}

TEST(fitting_never_passes_the_width_or_splits_a_character)
{
    for (size_t width = 0; width < 30; width++) {
        size_t columns = pi_write_fitted(buffer_open(&output), "中文\x1b名é😀\xff tail", width);
        assert_true(columns <= width);
        assert_int_equal(pi_text_width(buffer_close(&output)), columns);
        free(output.bytes);
    }
}

TEST(wraps_at_spaces_or_else_inside_a_word)
{
    pi_write_wrapped(buffer_open(&output), "one two three abcdefghijk", 2, 10);
    assert_written("one two\n  three\n  abcdefgh\n  ijk\n");
}

TEST(wrapping_leaves_a_path_whole)
{
    pi_write_wrapped(buffer_open(&output), "open /a/long/path.so now", 2, 10);
    assert_written("open\n  /a/long/path.so\n  now\n");
}

TEST(wrapping_ends_even_where_no_character_fits)
{
    pi_write_wrapped(buffer_open(&output), "\x1b中", 1, 2);
    assert_written("\\x1b\n 中\n");
}

TEST(json_strings_are_valid_whatever_they_hold)
{
    pi_write_json_string(buffer_open(&output), "\"\\\n\x1b\xff\xc2\x9bé");
    assert_written("\"\\\"\\\\\\u000a\\u001b\\ufffd\\u009bé\"");
}

TEST(json_members_are_separated_and_indented)
{
    struct pi_json_writer json = {.stream = buffer_open(&output)};
    pi_json_open(&json, NULL, '{');
    pi_json_open(&json, "none", '[');
    pi_json_close(&json, ']');
    pi_json_open(&json, "some", '[');
    pi_json_put_integer(&json, NULL, -1);
    pi_json_put_string(&json, NULL, NULL);
    pi_json_close(&json, ']');
    pi_json_put_share(&json, "share", 0.9999999);
    pi_json_put_boolean(&json, "yes", true);
    pi_json_close(&json, '}');
    assert_written("{\n  \"none\": [],\n  \"some\": [\n    -1,\n    null\n  ],\n"
                   "  \"share\": 1.000000,\n  \"yes\": true\n}\n");
}

TEST(csv_fields_are_quoted_where_needed)
{
    assert_csv(NULL, "");
    assert_csv("", "");
    assert_csv("a-b=c", "a-b=c");
    assert_csv("f<a, \"b\">", "\"f<a, \"\"b\"\">\"");
    assert_csv("a;=1", "\"a;=1\"");
}

TEST(csv_fields_are_never_formulas)
{
    assert_csv("=SUM(A1)", "\"'=SUM(A1)\"");
    assert_csv("+1", "\"'+1\"");
    assert_csv("-1", "\"'-1\"");
    assert_csv("  @x", "\"'  @x\"");
    assert_csv("\t=1", "\\x09=1");
    assert_csv("a\n=1", "a\\x0a=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_reach_the_terminal_spelled_out),
        cmocka_unit_test(width_counts_columns_as_shown),
        cmocka_unit_test(a_long_name_loses_its_middle),
        cmocka_unit_test(fitting_never_passes_the_width_or_splits_a_character),
        cmocka_unit_test(wraps_at_spaces_or_else_inside_a_word),
        cmocka_unit_test(wrapping_leaves_a_path_whole),
        cmocka_unit_test(wrapping_ends_even_where_no_character_fits),
        cmocka_unit_test(json_strings_are_valid_whatever_they_hold),
        cmocka_unit_test(json_members_are_separated_and_indented),
        cmocka_unit_test(csv_fields_are_quoted_where_needed),
        cmocka_unit_test(csv_fields_are_never_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
