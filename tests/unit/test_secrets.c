#include "base/secrets.h"
#include "support.h"

/* Tokens are put together here, so that no scanner takes this file for a leak. */
#define BODY "x0x0x0x0x0x0x0x0x0x0x0x0x0x0x0x0x0x0"

static void assert_all(const char *const *texts, size_t count, bool are_secret)
{
    for (size_t i = 0; i < count; i++)
        if (pi_holds_secret(texts[i], strchr(texts[i], '\0')) != are_secret)
            fail_msg("misjudged: %s", texts[i]);
}

TEST(knows_tokens_settings_and_passwords)
{
    static const char *const texts[] = {
        ("hf_" BODY),
        ("\"argv\": \"--key ghp_" BODY "\""),
        "{\"WANDB_API_KEY\": \"made-up-value\"}",
        "\"env\": \"{\\\"HF_TOKEN\\\": \\\"made-up-value\\\"}\"",
        "run.sh --password=made-up-value",
        "https://user:made-up@example.invalid/repo",
        "-----BEGIN TEST PRIVATE KEY-----",
    };
    assert_all(texts, PI_COUNT(texts), true);
}

TEST(is_quiet_about_what_only_looks_like_one)
{
    static const char *const texts[] = {
        "",
        "hf_model",
        ("task-" BODY),
        "{\"eos_token\": \"endoftext\", \"max_tokens\": \"unlimited\"}",
        "{\"tokenizer\": \"sentencepiece\"}",
        "{\"HF_TOKEN\": \"\", \"next_setting\": 1}",
        "{\"API_KEY\": \"********\"}",
        "{\"latency_token\": 12345.6789}",
        "https://example.invalid:8080/user@home",
    };
    assert_all(texts, PI_COUNT(texts), false);
}

TEST(finds_a_whole_token_and_nothing_past_the_end)
{
    const char *text = "load(hf_" BODY ")";
    size_t length;
    assert_ptr_equal(pi_find_token(text, strchr(text, '\0'), &length), text + 5);
    assert_int_equal(length, strlen("hf_" BODY));
    assert_null(pi_find_token(text, text + 20, &length));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knows_tokens_settings_and_passwords),
        cmocka_unit_test(is_quiet_about_what_only_looks_like_one),
        cmocka_unit_test(finds_a_whole_token_and_nothing_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
