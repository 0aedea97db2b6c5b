#include "base/text.h"
#include "support.h"

TEST(patterns_match_anywhere_unless_anchored)
{
    assert_true(pi_matches("aten::mm", "conv|n::m"));
    assert_true(pi_matches("aten::mm", "^aten"));
    assert_true(pi_matches("aten::mm", "mm$"));
    assert_true(pi_matches("aten::mm", "x|^aten::mm$"));
    assert_false(pi_matches("aten::mm", "^mm|aten$|^aten$|aten::mm_"));
    assert_false(pi_matches("", "a|^a|a$"));
}

TEST(finding_stops_at_the_end)
{
    const char *text = "aab aab";
    assert_ptr_equal(pi_find(text, text + 3, "ab"), text + 1);
    assert_null(pi_find(text, text + 2, "ab"));
    assert_true(pi_contains_ignoring_case("Sgemm_NN", "GEMM_n"));
    assert_false(pi_contains_ignoring_case("gem", "gemm"));
}

TEST(every_character_survives_utf8)
{
    for (uint32_t character = 0; character <= 0x10FFFF; character += character < 0x10000 ? 1 : 17) {
        char bytes[4];
        size_t length = pi_utf8_encode(character, bytes);
        uint32_t decoded;
        bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
        assert_int_equal(pi_utf8_decode(bytes, bytes + length, &decoded),
                         is_surrogate ? 0 : length);
        assert_true(is_surrogate || decoded == character);
    }
}

TEST(refuses_overlong_cut_and_stray_bytes)
{
    static const char *const texts[] = {"\xc0\x9b", "\xe0\x80\x9b", "\xf0\x80\x80\x9b", "\x80",
                                        "\xe4\xb8", "\xc3(",        "\xf4\x90\x80\x80"};
    uint32_t character;
    for (size_t i = 0; i < PI_COUNT(texts); i++)
        assert_int_equal(pi_utf8_decode(texts[i], strchr(texts[i], '\0'), &character), 0);
}

TEST(durations_have_three_digits)
{
    static const struct {
        int64_t ns;
        const char *text;
    } cases[] = {
        {0, "0 ns"},           {999, "999 ns"},       {1050, "1.05 µs"},
        {9999, "10.0 µs"},     {99960, "100 µs"},     {999600, "1.00 ms"},
        {12340000, "12.3 ms"}, {176400000, "176 ms"}, {PI_HOUR, "3600 s"},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_string_equal(pi_format_duration(cases[i].ns).text, cases[i].text);
}

TEST(a_small_share_is_not_shown_as_none)
{
    assert_string_equal(pi_format_percent(0).text, "0%");
    assert_string_equal(pi_format_percent(0.001).text, "<1%");
    assert_string_equal(pi_format_percent(0.005).text, "<1%");
    assert_string_equal(pi_format_percent(0.314).text, "31%");
    assert_string_equal(pi_format_percent(1).text, "100%");
}

TEST(counts_have_separators)
{
    assert_string_equal(pi_format_count(999).text, "999");
    assert_string_equal(pi_format_count(1000).text, "1,000");
    assert_string_equal(pi_format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_anywhere_unless_anchored),
        cmocka_unit_test(finding_stops_at_the_end),
        cmocka_unit_test(every_character_survives_utf8),
        cmocka_unit_test(refuses_overlong_cut_and_stray_bytes),
        cmocka_unit_test(durations_have_three_digits),
        cmocka_unit_test(a_small_share_is_not_shown_as_none),
        cmocka_unit_test(counts_have_separators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
