/* Options may stand anywhere, and are never abbreviated, so that new ones break no script. */
#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"

#define LONGEST_TIME (10000 * PI_HOUR)

const struct pi_option *pi_option_at(const struct pi_command *command, size_t index)
{
    for (size_t i = 0; i < PI_COUNT(command->option_lists); i++)
        for (const struct pi_option *option = command->option_lists[i]; option && option->name;
             option++)
            if (index-- == 0)
                return option;
    return NULL;
}

static size_t find_option(const struct pi_arguments *arguments, const char *name, size_t length)
{
    size_t i = 0;
    for (; i < arguments->option_count; i++)
        if (strlen(arguments->options[i]->name) == length &&
            strncmp(arguments->options[i]->name, name, length) == 0)
            break;
    return i;
}

static bool is_option(const struct pi_arguments *arguments, const char *word)
{
    return word && pi_starts_with(word, "--") &&
           (!word[2] ||
            find_option(arguments, word + 2, strcspn(word + 2, "=")) < arguments->option_count);
}

/* `next` is the following word, or NULL. */
static struct pi_error *take_option(const struct pi_command *command,
                                    struct pi_arguments *arguments, const char *word,
                                    const char *next, bool *takes_next)
{
    size_t length = strcspn(word, "=");
    size_t index = word[1] == '-' ? find_option(arguments, word + 2, length - 2) : SIZE_MAX;
    if (index >= arguments->option_count)
        return pi_error_no_option(command, word, length);
    const struct pi_option *option = arguments->options[index];
    *takes_next = option->value && !word[length];
    /* Or `--html --json` would write a file of that name. */
    next = is_option(arguments, next) ? NULL : next;
    const char *value = *takes_next ? next : word + length + (word[length] == '=');
    if (!option->value && word[length])
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s takes no value", option->name);
    struct pi_error *error = pi_check_option(option, value);
    if (error)
        return error;
    if (arguments->use_count == PI_COUNT(arguments->uses))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there are more than %zu options",
                               PI_COUNT(arguments->uses));
    arguments->uses[arguments->use_count].name = option->name;
    arguments->uses[arguments->use_count++].value = value;
    arguments->values[index] = value;
    return NULL;
}

struct pi_error *pi_parse_arguments(const struct pi_command *command, int argc, char **argv,
                                    struct pi_arguments *arguments)
{
    *arguments = (struct pi_arguments){.paths = (const char **)argv};
    const struct pi_option *option;
    for (size_t i = 0; i < PI_MOST_OPTIONS && (option = pi_option_at(command, i)); i++)
        arguments->options[arguments->option_count++] = option;
    bool takes_options = true;
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        if (!takes_options || word[0] != '-' || !word[1]) {
            arguments->paths[arguments->path_count++] = word;
            takes_options &= !command->runs_command;
        } else if (strcmp(word, "--") == 0) {
            takes_options = false;
        } else {
            bool takes_next = false;
            struct pi_error *error =
                take_option(command, arguments, word, argv[i + 1], &takes_next);
            if (error)
                return error;
            i += takes_next;
        }
    }
    if (!command->runs_command)
        return NULL;
    arguments->paths[arguments->path_count] = NULL;
    return arguments->path_count > 0 || pi_option_value(arguments, "pid")
               ? NULL
               : pi_error_create(PI_ERROR_ARGUMENT, "put it after --, as in `-- python train.py`",
                                 "there is no command to run");
}

const char *pi_option_value(const struct pi_arguments *arguments, const char *name)
{
    size_t index = find_option(arguments, name, strlen(name));
    return index < arguments->option_count ? arguments->values[index] : NULL;
}

size_t pi_option_choice(const struct pi_arguments *arguments, const char *name)
{
    const char *value = pi_option_value(arguments, name);
    return value ? pi_find_choice(
                       arguments->options[find_option(arguments, name, strlen(name))]->value, value)
                 : 0;
}

struct pi_error *pi_option_number(const struct pi_arguments *arguments, const char *name,
                                  int64_t least, int64_t *number)
{
    const char *text = pi_option_value(arguments, name);
    if (!text)
        return NULL;
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (pi_is_digit(*text) && !*end && errno == 0 && *number >= least)
        return NULL;
    return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                           "--%s takes a whole number from %" PRId64 " up, not '%s'", name, least,
                           text);
}

struct pi_error *pi_option_real(const struct pi_arguments *arguments, const char *name,
                                const char *suffix, double *number)
{
    const char *text = pi_option_value(arguments, name);
    if (!text)
        return NULL;
    char *end;
    *number = strtod(text, &end);
    if (end > text && *number >= 0 && *number < 1e9 && (!*end || strcmp(end, suffix) == 0))
        return NULL;
    return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s takes a number such as 3%s, not '%s'",
                           name, suffix, text);
}

struct pi_error *pi_option_duration(const struct pi_arguments *arguments, const char *name,
                                    int64_t least, int64_t *ns)
{
    static const struct {
        const char *suffix;
        int64_t ns;
    } units[] = {
        {"", PI_SECOND}, {"ms", PI_MS}, {"s", PI_SECOND}, {"m", 60 * PI_SECOND}, {"h", PI_HOUR}};
    const char *text = pi_option_value(arguments, name);
    if (!text)
        return NULL;
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; i < PI_COUNT(units); i++) {
        double value = round(number * (double)units[i].ns);
        if (strcmp(end, units[i].suffix) == 0 && value >= (double)least &&
            value <= (double)LONGEST_TIME) {
            *ns = (int64_t)value;
            return NULL;
        }
    }
    return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                           "--%s takes a time from %gms up, such as 200ms, 5s, 10m or 2h, not '%s'",
                           name, (double)least / PI_MS, text);
}
