#include "base/option.h"

#include <string.h>

size_t pi_find_option(const struct pi_option *options, const char *name)
{
    size_t i = 0;
    while (options[i].name && strcmp(options[i].name, name) != 0)
        i++;
    return i;
}

size_t pi_find_choice(const char *choices, const char *value)
{
    for (size_t position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (strlen(value) == length && strncmp(choices, value, length) == 0)
            return position;
        choices += length + (choices[length] == '|');
    }
    return SIZE_MAX;
}

struct pi_error *pi_check_option(const struct pi_option *option, const char *value)
{
    if (!option->value)
        return NULL;
    if (!value)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s needs a value: %s", option->name,
                               option->value);
    if (strchr(option->value, '|') && pi_find_choice(option->value, value) == SIZE_MAX)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s takes %s, not '%s'", option->name,
                               option->value, value);
    return NULL;
}
