/* What a word that is no command or option was probably meant to be. It is only ever suggested. */
#include "base/text.h"
#include "cli/cli.h"
#include "report/screen.h"

#define LONGEST_WORD 31

/* What other programs say, and our words for it. The first that a command has is suggested. */
static const char *const synonyms[][2] = {
    {"^o$|^out$|^save$", "output"},
    {"^output$|^o$|^out$", "html"},
    {"^output$|^o$|^out$", "save"},
    {"^seconds$|^time$", "duration"},
    {"^duration$", "seconds"},
    {"^compare$", "diff"},
    {"^profile$|^run$|^capture$|^trace$", "record"},
    {"^report$|^view$|^show$", "analyze"},
    {"^sql$", "query"},
};

/* Letters added, dropped, changed or swapped. */
static size_t count_slips(const char *a, size_t rows, const char *b, size_t columns)
{
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return SIZE_MAX;
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = i + j;
                continue;
            }
            size_t fewest = slips[i - 1][j - 1] + (pi_to_lower(a[i - 1]) != b[j - 1]);
            fewest = pi_min_size(fewest, pi_min_size(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                fewest = pi_min_size(fewest, slips[i - 2][j - 2] + 1);
            slips[i][j] = fewest;
        }
    }
    return slips[rows][columns];
}

/* Lower is likelier; SIZE_MAX if `typed` is no slip for `known`. */
static size_t unlikeness(const char *typed, const char *known)
{
    for (size_t i = 0; i < PI_COUNT(synonyms); i++)
        if (strcmp(known, synonyms[i][1]) == 0 && pi_matches(typed, synonyms[i][0]))
            return 1;
    size_t length = strlen(typed);
    size_t slips = count_slips(typed, length, known, strlen(known));
    if (slips <= (length + 1) / 4)
        return slips;
    return length >= 2 && pi_starts_with(known, typed) ? LONGEST_WORD : SIZE_MAX;
}

struct guess {
    const char *name;
    size_t unlikeness;
};

static void consider(struct guess *best, const char *typed, const char *known, const char *name)
{
    size_t distance = unlikeness(typed, known);
    if (distance < best->unlikeness)
        *best = (struct guess){name, distance};
}

const char *pi_likely_command(const struct pi_command *parent, const char *word)
{
    struct guess best = {NULL, SIZE_MAX};
    const struct pi_command *command;
    for (size_t i = 0; (command = pi_command_at(i)); i++) {
        if (!parent)
            consider(&best, word, command->name, command->name);
        for (const struct pi_command *const *inner = command->subcommands;
             inner && *inner && (!parent || parent == command); inner++)
            consider(&best, word, strchr((*inner)->name, ' ') + 1, (*inner)->name);
    }
    if (!parent)
        consider(&best, word, "version", "--version");
    return best.name;
}

struct pi_error *pi_error_no_option(const struct pi_command *command, const char *word,
                                    size_t length)
{
    char name[LONGEST_WORD + 2];
    size_t dashes = strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)(length - dashes), word + dashes);
    struct guess best = {NULL, SIZE_MAX};
    const struct pi_option *option;
    for (size_t i = 0; (option = pi_option_at(command, i)); i++)
        consider(&best, name, option->name, option->name);
    consider(&best, name, "help", "help");
    consider(&best, name, "version", "version");
    struct pi_line owners = {0};
    const struct pi_command *other;
    for (size_t i = 0; (other = pi_command_at(i)); i++)
        for (size_t j = 0; (option = pi_option_at(other, j)); j++)
            if (strcmp(option->name, name) == 0)
                pi_line_join(&owners, ", ", "%s", other->name);
    struct pi_line hint = {0};
    if (best.name)
        pi_line_add(&hint, "--%s, or ", best.name);
    pi_line_add(&hint, "`profileinsight %s --help` for the options", command->name);
    if (owners.length > 0 && !best.name)
        pi_line_add(&hint, ". These commands have it: %s", owners.text);
    return pi_error_create(PI_ERROR_ARGUMENT, hint.text, "there is no option %.*s", (int)length,
                           word);
}
