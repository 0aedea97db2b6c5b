#include <inttypes.h>

#include "base/json_value.h"
#include "random.h"
#include "support.h"

#define REFUSED INT64_MIN
#define REPLACED "\xef\xbf\xbd"

static int64_t convert(const char *text, int decimals)
{
    char *copy = padded(text);
    struct pi_json_value value = {copy, (uint32_t)strlen(text), PI_JSON_NUMBER};
    int64_t number;
    bool is_read = pi_json_fixed_point(&value, decimals, &number);
    free(copy);
    return is_read ? number : REFUSED;
}

static void assert_decodes(const char *text, const char *expected)
{
    struct pi_json_value value = {text, (uint32_t)strlen(text), PI_JSON_RAW_STRING};
    char out[256] = "";
    assert_true(pi_json_decode(&value, out) <= value.length * PI_JSON_DECODED_GROWTH);
    assert_string_equal(out, expected);
}

TEST(keeps_nanoseconds_that_a_double_would_lose)
{
    assert_int_equal(convert("1712345678901234.567", 3), 1712345678901234567);
    assert_int_equal(convert("1.712345678901234567e15", 3), 1712345678901234567);
    assert_int_equal(convert("1712345678901234567", 0), 1712345678901234567);
}

TEST(reads_every_form_of_number)
{
    assert_int_equal(convert("0", 3), 0);
    assert_int_equal(convert("12", 3), 12000);
    assert_int_equal(convert("12.5", 3), 12500);
    assert_int_equal(convert("-12.345", 3), -12345);
    assert_int_equal(convert("1E+2", 3), 100000);
    assert_int_equal(convert("25e-3", 3), 25);
    assert_int_equal(convert("0000000000000000000000007", 0), 7);
    assert_int_equal(convert("0e999", 3), 0);
}

TEST(rounds_once_and_half_away_from_zero)
{
    assert_int_equal(convert("0.0005", 3), 1);
    assert_int_equal(convert("-0.0005", 3), -1);
    assert_int_equal(convert("0.000499999", 3), 0);
    assert_int_equal(convert("1.99999999999999999999999", 3), 2000);
    assert_int_equal(convert("1e-999", 3), 0);
    assert_int_equal(convert("1712345678901234.5675", 3), 1712345678901234568);
    assert_int_equal(convert("1712345678901234.56749", 3), 1712345678901234567);
}

TEST(refuses_what_is_no_number_or_too_large)
{
    static const char *const texts[] = {
        "",    "-",    ".",        "1e",   "1e+",    "1.2.345", "1/2",
        "1-2", "0x10", "stream 7", "1e19", "1e9999", "12.34:",  "99999999999999999999",
    };
    for (size_t i = 0; i < PI_COUNT(texts); i++)
        assert_int_equal(convert(texts[i], 3), REFUSED);
    assert_int_equal(convert("4000000000000000.000", 3), PI_JSON_LARGEST);
    assert_int_equal(convert("4000000000000000.001", 3), REFUSED);
    int64_t number;
    assert_false(pi_json_integer(NULL, &number));
}

TEST(numbers_of_every_length_survive_printing)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        int64_t ns = (int64_t)(random_next(&seed) % PI_JSON_LARGEST) >> i % 62;
        char text[48];
        snprintf(text, sizeof text, "%" PRId64 ".%03" PRId64, ns / 1000, ns % 1000);
        assert_int_equal(convert(text, 3), ns);
        snprintf(text, sizeof text, "%" PRId64 "e-3", ns);
        assert_int_equal(convert(text, 3), ns);
        snprintf(text, sizeof text, "%" PRId64, ns);
        assert_int_equal(convert(text, 0), ns);
    }
}

TEST(decodes_escapes)
{
    assert_decodes("a\\\"b\\\\c\\/d\\n\\t", "a\"b\\c/d\n\t");
    assert_decodes("\\u00e9\\u4E2D\\ud83d\\ude00", "é中😀");
}

TEST(replaces_what_is_no_character)
{
    assert_decodes("a\\u0000b", "a" REPLACED "b");
    assert_decodes("\\ud83d", REPLACED);
    assert_decodes("\\ud83d\\u0041", REPLACED "A");
    assert_decodes("\\ude00x", REPLACED "x");
    assert_decodes("\xff\xe4\xb8", REPLACED REPLACED REPLACED);
}

TEST(keeps_the_backslashes_of_windows_paths)
{
    assert_decodes("C:\\Users\\new\\a.py(1): f", "C:\\Users\\new\\a.py(1): f");
    assert_decodes("C:\\new\\train.py(3): f", "C:\\new\\train.py(3): f");
    assert_decodes("C:\\\\new\\\\train.py(3): f", "C:\\new\\train.py(3): f");
    assert_decodes("ends in \\", "ends in \\");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_nanoseconds_that_a_double_would_lose),
        cmocka_unit_test(reads_every_form_of_number),
        cmocka_unit_test(rounds_once_and_half_away_from_zero),
        cmocka_unit_test(refuses_what_is_no_number_or_too_large),
        cmocka_unit_test(numbers_of_every_length_survive_printing),
        cmocka_unit_test(decodes_escapes),
        cmocka_unit_test(replaces_what_is_no_character),
        cmocka_unit_test(keeps_the_backslashes_of_windows_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
