#include "analysis/operator_inputs.h"

#include <stdio.h>

#include "base/text.h"

/* Copy the list's next member, cut to fit. NULL after the last. `at` is at '[' or ','. */
static const char *next_member(const char *at, char *member, size_t size)
{
    if (!at || (*at != '[' && *at != ','))
        return NULL;
    const char *begin = ++at;
    bool in_string = false;
    for (int depth = 0; *at && (in_string || depth > 0 || (*at != ',' && *at != ']')); at++) {
        in_string ^= *at == '"';
        depth += in_string ? 0 : (*at == '[') - (*at == ']');
    }
    snprintf(member, size, "%.*s", (int)pi_min_size((size_t)(at - begin), size), begin);
    return at;
}

/* Empty for a list of lists, or one too long. */
static struct pi_numbers read_numbers(const char *text)
{
    struct pi_numbers numbers = {0};
    if (strchr(text, '[') != strrchr(text, '['))
        return numbers;
    for (; *text; text++) {
        if (!pi_is_digit(*text) && !pi_starts_with(text, "True") && !pi_starts_with(text, "False"))
            continue;
        if (numbers.count == PI_MOST_DIMENSIONS)
            return (struct pi_numbers){0};
        double number = pi_is_digit(*text) ? *text - '0' : *text == 'T';
        for (; pi_is_digit(text[1]); text++)
            number = number < 1e12 ? number * 10 + (text[1] - '0') : number;
        numbers.at[numbers.count++] = number;
    }
    return numbers;
}

static void read_type(const char *text, struct pi_input_value *input)
{
    static const struct {
        const char *patterns;
        double size;
        enum pi_precision precision;
    } types[] = {
        {"complex", 0, PI_PRECISION_UNKNOWN},
        {"BFloat16", 2, PI_BF16},
        {"Half", 2, PI_FP16},
        {"Float8", 1, PI_FP8},
        {"\"float\"", 4, PI_FP32},
        {"\"double\"", 8, PI_FP64},
        {"long", 8, PI_PRECISION_UNKNOWN},
        {"short", 2, PI_PRECISION_UNKNOWN},
        {"\"int\"", 4, PI_PRECISION_UNKNOWN},
        {"\"bool\"|char", 1, PI_PRECISION_UNKNOWN},
    };
    for (size_t i = 0; i < PI_COUNT(types); i++) {
        if (pi_matches(text, types[i].patterns)) {
            input->item_size = types[i].size;
            input->precision = types[i].precision;
            return;
        }
    }
}

void pi_parse_inputs(const char *shapes, const char *types, const char *arguments,
                     struct pi_input_value *inputs)
{
    char member[512];
    for (size_t i = 0; i < PI_MOST_INPUTS && (shapes = next_member(shapes, member, sizeof member));
         i++) {
        inputs[i].shape = read_numbers(member);
        if ((types = next_member(types, member, sizeof member)))
            read_type(member, &inputs[i]);
        if ((arguments = next_member(arguments, member, sizeof member)))
            inputs[i].value = read_numbers(member);
    }
}
