/* What the reader repairs, what it counts as lost, and what it refuses. */
#include "profile_dump.h"
#include "readers/traces/chrome_batch.h"
#include "support.h"

#define EVENT "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"op\",\"ts\":1,\"dur\":1}"
#define EVENTS "\"traceEvents\":["

static const size_t block_sizes[] = {16, 0};

static void assert_read(const char *text, size_t spans, struct pi_damage damage)
{
    for (size_t i = 0; i < PI_COUNT(block_sizes); i++) {
        struct pi_profile profile;
        struct read_settings settings = {.block_size = block_sizes[i]};
        assert_no_error(read_bytes(text, strlen(text), settings, &profile));
        assert_int_equal(profile.spans.count, spans);
        assert_int_equal(profile.damage.repairs, damage.repairs);
        assert_int_equal(profile.damage.lost_events, damage.lost_events);
        assert_int_equal(profile.damage.is_truncated, damage.is_truncated);
        assert_int_equal(profile.damage.has_trailing_data, damage.has_trailing_data);
        pi_profile_deinit(&profile);
    }
}

static void assert_refused(const char *text, enum pi_error_code code, const char *message_part)
{
    size_t size = strlen(text);
    for (size_t i = size > PI_MIB ? 1 : 0; i < PI_COUNT(block_sizes); i++) {
        struct pi_profile profile;
        struct read_settings settings = {.block_size = block_sizes[i]};
        assert_error(read_bytes(text, size, settings, &profile), code, message_part);
        pi_profile_deinit(&profile);
    }
}

TEST(marks_and_line_endings_are_no_damage)
{
    assert_read("\xef\xbb\xbf{\r\n" EVENTS "\r\n" EVENT "\r\n]\r\n}\r\n\x1a", 1,
                (struct pi_damage){0});
}

TEST(a_loss_before_the_dialect_is_known_counts_alike_in_any_block)
{
    assert_read("{" EVENTS "{\"ph\": \"X\", \"cat\": \"sc\", \"}, {\"ph\": \"[" EVENT "]}", 1,
                (struct pi_damage){.repairs = 1, .lost_events = 1});
}

TEST(counts_a_repair_for_each_fault_in_punctuation)
{
    const struct pi_damage one = {.repairs = 1};
    assert_read("[" EVENT "," EVENT ",]", 2, one);
    assert_read("[" EVENT EVENT "]", 2, one);
    assert_read("[" EVENT ",," EVENT "]", 2, one);
    assert_read("[" EVENT ", stray text " EVENT "]", 2, one);
    assert_read("{" EVENTS EVENT "],}", 1, one);
    assert_read("{" EVENTS EVENT "], \"traceName\": \"cu", 1, one);
    assert_read("{\"unclosed\": [{\"a\": 1}, " EVENTS EVENT "]}", 1, one);
}

TEST(a_broken_event_does_not_take_the_next_with_it)
{
    const struct pi_damage one = {.lost_events = 1};
    assert_read("[{\"ph\":\"X\",\"na" EVENT "," EVENT "]", 2, one);
    assert_read("[{\"ph\":\"X\",\"name\":\"cut" EVENT "," EVENT "]", 2, one);
    assert_read("[{\"ph\" \"X\",\"args\": " EVENT "}," EVENT "]", 1, one);
}

TEST(a_cut_loses_only_the_event_that_it_falls_in)
{
    assert_read("{" EVENTS EVENT ",", 1, (struct pi_damage){.is_truncated = true});
    assert_read("{" EVENTS EVENT
                ",{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"a\",\"ts\":1,\"dur\":1",
                1, (struct pi_damage){.is_truncated = true, .lost_events = 1});
}

TEST(a_second_document_is_noted_and_not_read)
{
    assert_read("[" EVENT "][" EVENT "]", 1, (struct pi_damage){.has_trailing_data = true});
}

TEST(says_what_a_file_is_instead)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"plain words", "not a profile"},
        {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
        {"PK\x03\x04", "zip"},
        {"SQLite format 3", "SQLite"},
        {"{\"model\": \"config\"}", "no \"traceEvents\""},
        {"[]", "without any event"},
        {"{\"schemaVersion\": 1, \"dev", "ends before"},
        {"{" EVENTS "{\"ph\":\"X\"", "before its first whole event"},
        {"[{\"name\":\"a\",\"size\":1}]", "none of its objects"},
        {"[{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"a\",\"ts\":NaN}]", "every event"},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_refused(cases[i][0], PI_ERROR_FORMAT, cases[i][1]);
}

TEST(refuses_deep_nesting_wherever_it_is)
{
    static const char *const places[][2] = {
        {"{" EVENTS EVENT ",{\"a\":", "}]}"},
        {"{" EVENTS EVENT "],\"a\":", "}"},
        {"{\"a\":", "," EVENTS EVENT "]}"},
    };
    for (size_t i = 0; i < PI_COUNT(places); i++) {
        struct buffer text;
        fputs(places[i][0], buffer_open(&text));
        put_repeated(text.stream, "[", PI_JSON_MAX_DEPTH + 1);
        put_repeated(text.stream, "]", PI_JSON_MAX_DEPTH + 1);
        fputs(places[i][1], text.stream);
        assert_refused(buffer_close(&text), PI_ERROR_LIMIT, "64 levels");
        free(text.bytes);
    }
}

TEST(refuses_an_endless_string)
{
    char kibibyte[PI_KIB + 1] = "";
    memset(kibibyte, 'x', PI_KIB);
    struct buffer text;
    fputs("[" EVENT ",{\"name\":\"", buffer_open(&text));
    put_repeated(text.stream, kibibyte, PI_LONGEST_VALUE / PI_KIB + 1);
    assert_refused(buffer_close(&text), PI_ERROR_LIMIT, "longer than 16 MiB");
    free(text.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_and_line_endings_are_no_damage),
        cmocka_unit_test(a_loss_before_the_dialect_is_known_counts_alike_in_any_block),
        cmocka_unit_test(counts_a_repair_for_each_fault_in_punctuation),
        cmocka_unit_test(a_broken_event_does_not_take_the_next_with_it),
        cmocka_unit_test(a_cut_loses_only_the_event_that_it_falls_in),
        cmocka_unit_test(a_second_document_is_noted_and_not_read),
        cmocka_unit_test(says_what_a_file_is_instead),
        cmocka_unit_test(refuses_deep_nesting_wherever_it_is),
        cmocka_unit_test(refuses_an_endless_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
