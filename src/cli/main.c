/* Chooses the command, prints errors, and sets the exit status. */
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/output_file.h"
#include "readers/nsight/exporter.h"
#include "record/child.h"
#include "report/screen.h"

static void print_error(const struct pi_error *error)
{
    const char *path = pi_error_path(error);
    fputs("profileinsight: ", stderr);
    if (path) {
        path = strcmp(path, "-") == 0 ? "standard input" : path;
        pi_write_text(stderr, path, path + strlen(path));
        fputs(": ", stderr);
    }
    for (const char *line = pi_error_message(error); *line;) {
        const char *end = line + strcspn(line, "\n");
        pi_write_text(stderr, line, end);
        fputc('\n', stderr);
        line = end + (*end == '\n');
    }
    if (pi_error_hint(error))
        fprintf(stderr, "Try: %s\n", pi_error_hint(error));
}

static const struct pi_command *find_command(const char *name)
{
    const struct pi_command *command;
    for (size_t i = 0; name && (command = pi_command_at(i)); i++)
        if (strcmp(name, command->name) == 0)
            return command;
    return NULL;
}

static const struct pi_command *find_subcommand(const struct pi_command *command, const char *word)
{
    for (const struct pi_command *const *inner = command->subcommands; *inner; inner++)
        if (strcmp(word, strchr((*inner)->name, ' ') + 1) == 0 ||
            pi_text_compare(word, (*inner)->alias) == 0)
            return *inner;
    return NULL;
}

static bool takes_value(const struct pi_command *command, const char *word)
{
    const struct pi_option *option;
    for (size_t i = 0; (option = pi_option_at(command, i)); i++)
        if (pi_starts_with(word, "--") && strcmp(word + 2, option->name) == 0)
            return option->value != NULL;
    return false;
}

/* The command that the words name, or NULL. Moves its words to the front, and sets their count. */
static const struct pi_command *find_nested_command(char **words, int *length)
{
    const struct pi_command *command = find_command(words[0]);
    *length = command != NULL;
    for (size_t i = 1; command && command->subcommands && words[i]; i++) {
        char *word = words[i];
        const struct pi_command *inner = find_subcommand(command, word);
        if (inner && !takes_value(command, words[i - 1])) {
            memmove(words + 2, words + 1, (i - 1) * sizeof *words);
            words[1] = word;
            *length = 2;
            return inner;
        }
    }
    return command;
}

/* Among our own words, which leaves out those of a command to run. */
static bool has_word(const struct pi_command *command, char **words, const char *patterns)
{
    for (size_t i = 0; words[i] && strcmp(words[i], "--") != 0; i++) {
        if (pi_matches(words[i], patterns))
            return true;
        if (command && command->runs_command && i > 0 && words[i][0] != '-' &&
            !takes_value(command, words[i - 1]))
            break;
    }
    return false;
}

static struct pi_line hint_at_command(const struct pi_command *parent, const char *word)
{
    const char *likely = pi_likely_command(parent, word);
    struct pi_line hint = {0};
    if (likely)
        pi_line_add(&hint, "`profileinsight %s`, or ", likely);
    pi_line_add(&hint, "--help for the commands");
    return hint;
}

static bool is_bare_word(const char *word)
{
    return pi_is_letter(word[0]) && !strpbrk(word, "./") && access(word, F_OK) != 0;
}

/* The first word is no command. One that was meant would pass for a missing profile. */
static struct pi_error *refuse_stray_command(char **words)
{
    if (is_bare_word(words[0]) && pi_matches(words[0], "^python|^torchrun$|^mpirun$|^srun$"))
        return pi_error_create(PI_ERROR_ARGUMENT, "put `profileinsight record --` before your job",
                               "'%s' is neither a command nor a file", words[0]);
    if (is_bare_word(words[0]) && (words[1] || pi_likely_command(NULL, words[0])))
        return pi_error_create(PI_ERROR_ARGUMENT, hint_at_command(NULL, words[0]).text,
                               "'%s' is neither a command nor a file", words[0]);
    for (size_t i = 1; words[i]; i++)
        if (find_command(words[i]) && is_bare_word(words[i]) &&
            !takes_value(pi_command_at(0), words[i - 1]))
            return pi_error_create(PI_ERROR_ARGUMENT, "put it right after profileinsight",
                                   "the command '%s' must come first", words[i]);
    return NULL;
}

static struct pi_error *run(int count, char **words, bool *gate_failed, int *ending,
                            struct pi_team *team)
{
    bool is_help = count > 0 && strcmp(words[0], "help") == 0;
    int skipped;
    const struct pi_command *command = find_nested_command(words + is_help, &skipped);
    if (is_help || has_word(command, words, "^--help$|^-h$")) {
        pi_print_help(command, stdout);
        return NULL;
    }
    if (has_word(command, words, "^--version$")) {
        printf("profileinsight %s\n", pi_version());
        return NULL;
    }
    if (command && command->subcommands) {
        if (words[1] && words[1][0] != '-')
            return pi_error_create(PI_ERROR_ARGUMENT, hint_at_command(command, words[1]).text,
                                   "there is no command '%s %s'", words[0], words[1]);
        command = command->subcommands[0];
    }
    struct pi_arguments arguments;
    struct pi_error *error = command ? NULL : refuse_stray_command(words);
    command = command ? command : pi_command_at(0);
    error =
        error ? error : pi_parse_arguments(command, count - skipped, words + skipped, &arguments);
    arguments.gate_failed = gate_failed;
    arguments.ending = ending;
    arguments.team = team;
    return error ? error : command->run(&arguments);
}

int pi_run_program(int argc, char **argv, struct pi_team *team)
{
    if (argc < 2) {
        pi_print_help(NULL, stderr);
        return PI_EXIT_USAGE;
    }
    pi_clean_up_on_signals();
    pi_keep_exports(true);
    bool gate_failed = false;
    int ending = -1;
    struct pi_error *error = run(argc - 1, argv + 1, &gate_failed, &ending, team);
    pi_keep_exports(false);
    error = error ? error : pi_finish_output(stdout);
    int status = gate_failed ? PI_EXIT_GATE : PI_EXIT_OK;
    if (error) {
        print_error(error);
        status = pi_error_code(error) == PI_ERROR_ARGUMENT ? PI_EXIT_USAGE : PI_EXIT_INPUT;
    }
    pi_error_destroy(error);
    return ending < 0 ? status : pi_end_like(ending);
}
