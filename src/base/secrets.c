#include "base/secrets.h"

#include "base/text.h"

#define SHORTEST_SECRET 8

static const struct {
    const char *prefix;
    size_t shortest_body;
    const char *punctuation; /* That the body may hold. */
} token_kinds[] = {
    {"hf_", 30, ""},    {"ghp_", 30, ""},         {"gho_", 30, ""},     {"ghs_", 30, ""},
    {"AKIA", 16, ""},   {"github_pat_", 30, "_"}, {"glpat-", 20, "-_"}, {"sk-", 30, "-_"},
    {"ASIA", 16, ""},   {"AIza", 35, "-_"},       {"xoxb-", 20, "-"},   {"xoxp-", 20, "-"},
    {"eyJ", 60, "-_."}, {"nvapi-", 30, "-_"},
};

static bool is_alphanumeric(char c)
{
    return pi_is_letter(c) || pi_is_digit(c);
}

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static size_t token_length(const char *text, const char *end)
{
    for (size_t kind = 0; kind < PI_COUNT(token_kinds); kind++) {
        const char *prefix = token_kinds[kind].prefix;
        if (*text != *prefix)
            continue;
        size_t length = strlen(prefix);
        if ((size_t)(end - text) < length || memcmp(text, prefix, length) != 0)
            continue;
        const char *at = text + length;
        while (at < end && (is_alphanumeric(*at) || is_among(*at, token_kinds[kind].punctuation)))
            at++;
        if ((size_t)(at - text) >= length + token_kinds[kind].shortest_body)
            return (size_t)(at - text);
    }
    return 0;
}

const char *pi_find_token(const char *text, const char *end, size_t *length)
{
    while (text < end) {
        *length = token_length(text, end);
        if (*length)
            return text;
        while (text < end && (is_alphanumeric(*text) || *text == '_'))
            text++;
        text += text < end;
    }
    return NULL;
}

/* HF_TOKEN is one; a language model's eos_token, max_tokens and tokenizer are not. */
static bool names_a_secret(const char *name, const char *end)
{
    char lower[64];
    size_t length = pi_min_size((size_t)(end - name), sizeof lower - 1);
    for (size_t i = 0; i < length; i++)
        lower[i] = pi_to_lower((end - length)[i]);
    lower[length] = '\0';
    return pi_matches(lower, "token$|secret$|secret_key$|password$|passwd$|api_key$|apikey$|"
                             "api-key$|access_key$|private_key$|authorization$") &&
           !pi_matches(lower, "eos_|bos_|pad_|unk_|sep_|cls_|mask_|per_|first_|image_");
}

/* After a name: `": "value`, `=value`, or either inside a string with escaped quotes. */
static bool sets_a_value(const char *at, const char *end)
{
    bool assigns = false;
    for (; at < end && is_among(*at, "\"'\\ :="); at++)
        assigns |= *at == ':' || *at == '=';
    size_t length = 0;
    bool is_number = true;
    for (; at != end && *at > ' ' && !is_among(*at, "\"'\\,{}[]<>*"); at++, length++)
        is_number &= pi_is_digit(*at) || *at == '.';
    return assigns && !is_number && length >= SHORTEST_SECRET;
}

static bool holds_password_in_url(const char *text, const char *end)
{
    while ((text = pi_find(text, end, "://"))) {
        bool has_password = false;
        for (text += 3; text < end && !is_among(*text, "/\"' @"); text++)
            has_password |= *text == ':';
        if (has_password && text < end && *text == '@')
            return true;
    }
    return false;
}

static bool sets_a_secret(const char *text, const char *end)
{
    while (text < end) {
        const char *name = text;
        while (text < end && (is_alphanumeric(*text) || *text == '_' || *text == '-'))
            text++;
        if (text - name >= 5 && names_a_secret(name, text) && sets_a_value(text, end))
            return true;
        text += text < end;
    }
    return false;
}

bool pi_holds_secret(const char *text, const char *end)
{
    size_t length;
    return sets_a_secret(text, end) || holds_password_in_url(text, end) ||
           pi_find(text, end, "PRIVATE KEY-----") || pi_find_token(text, end, &length);
}
