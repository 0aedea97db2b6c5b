/* A command's help and its man page, both from the table of commands. */
#include "base/text.h"
#include "cli/cli.h"

#define HELP_COLUMN 24
#define PURPOSE "Find why your GPU job is slow, from its profile"

static const char about_paths[] =
    "A PATH is a profile, a folder with one for each rank, or - for standard input.\n"
    "Counters and telemetry may go beside it; `explain formats` lists all that is read.\n";

static const struct pi_option common_option = {"help, --version", NULL,
                                               "print this, or the version"};

static const struct pi_command *command_under(const struct pi_command *parent, size_t index)
{
    if (!parent)
        return pi_command_at(index);
    return parent->subcommands ? parent->subcommands[index] : NULL;
}

static const struct pi_option *option_of(const struct pi_command *command, size_t index)
{
    return pi_option_at(command ? command : pi_command_at(0), index);
}

static bool takes_paths(const struct pi_command *command)
{
    return !command || !command->operands;
}

static const char *operands_of(const struct pi_command *command)
{
    return takes_paths(command) ? "PATH..." : command->operands;
}

static const char *exit_statuses_of(const struct pi_command *command)
{
    if (command && command->runs_command)
        return "the command's; 126 if it cannot be run, 127 if it is not found.";
    if (!command || command->has_gate)
        return "0 done, 1 gate failed, 2 wrong usage, 3 cannot read or write.";
    return "0 done, 2 wrong usage, 3 cannot read or write.";
}

typedef void text_writer(const char *text, size_t length, FILE *stream);

/* The program's own are the first of each command's. */
static void write_examples(const struct pi_command *command, text_writer *write, FILE *stream)
{
    if (command)
        write(command->examples, strlen(command->examples), stream);
    const struct pi_command *inner;
    for (size_t i = 0; !command && (inner = pi_command_at(i)); i++)
        write(inner->examples, strcspn(inner->examples, "\n") + 1, stream);
}

static void write_plain(const char *text, size_t length, FILE *stream)
{
    fwrite(text, 1, length, stream);
}

static void print_option(const struct pi_option *option, FILE *stream)
{
    int used = fprintf(stream, "  --%s%s%s", option->name, option->value ? " " : "",
                       option->value ? option->value : "");
    if (used + 1 > HELP_COLUMN) {
        fputc('\n', stream);
        used = 0;
    }
    fprintf(stream, "%*s%s\n", HELP_COLUMN - used, "", option->help);
}

void pi_print_help(const struct pi_command *command, FILE *stream)
{
    if (command)
        fprintf(stream, "profileinsight %s: %s\n", command->name, command->purpose);
    else
        fputs(PURPOSE ".\n", stream);
    fputs("\nExamples:\n", stream);
    write_examples(command, write_plain, stream);
    fprintf(stream, "\nUsage: profileinsight %s [OPTION...]%s%s\n",
            command ? command->name : "[COMMAND]", *operands_of(command) ? " " : "",
            operands_of(command));
    if (takes_paths(command))
        fputs(about_paths, stream);
    const struct pi_command *inner;
    for (size_t i = 0; (inner = command_under(command, i)); i++)
        fprintf(stream, "%s  %-*s %s\n", i == 0 ? "\nCommands (each has its own --help):\n" : "",
                command ? 12 : 10, inner->name, inner->purpose);
    fputs("\nOptions:\n", stream);
    const struct pi_option *option;
    for (size_t i = 0; (option = option_of(command, i)); i++)
        print_option(option, stream);
    print_option(&common_option, stream);
    fprintf(stream, "\nExit status: %s\n", exit_statuses_of(command));
}

/* Roff would take a leading dot for a request, and set hyphens and quotes so that they no longer
 * paste into a shell. */
static void write_roff(const char *text, size_t length, FILE *stream)
{
    static const char special[] = "\\-'`~^\"";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(ga",
                                          "\\(ti", "\\(ha", "\\(dq"};
    for (size_t i = 0; i < length; i++) {
        const char *found = strchr(special, text[i]);
        if (text[i] == '.' && (i == 0 || text[i - 1] == '\n'))
            fputs("\\&", stream);
        if (found)
            fputs(escapes[found - special], stream);
        else
            fputc(text[i], stream);
    }
}

/* `markup` as it is, and then `text`, which may be NULL. */
static void put_roff(const char *markup, const char *text, FILE *stream)
{
    fputs(markup, stream);
    write_roff(text, text ? strlen(text) : 0, stream);
}

static void put_page_name(const struct pi_command *command, bool is_upper_case, FILE *stream)
{
    char name[64];
    snprintf(name, sizeof name, "profileinsight%s%s", command ? "-" : "",
             command ? command->name : "");
    for (const char *c = name; *c; c++)
        fputc(*c == ' ' ? '-' : is_upper_case && pi_is_letter(*c) ? *c & ~0x20 : *c, stream);
}

static void put_option(const struct pi_option *option, FILE *stream)
{
    put_roff(".TP\n\\fB\\-\\-", option->name, stream);
    if (option->value)
        put_roff("\\fR \\fI", option->value, stream);
    put_roff("\\fR\n", option->help, stream);
    fputc('\n', stream);
}

void pi_print_man_page(const struct pi_command *command, FILE *stream)
{
    fputs(".TH ", stream);
    put_page_name(command, true, stream);
    fprintf(stream, " 1 \"\" \"ProfileInsight %s\"\n.nh\n.ad l\n.SH NAME\n", pi_version());
    put_page_name(command, false, stream);
    put_roff(" \\- ", command ? command->purpose : PURPOSE, stream);
    fputs("\n.SH SYNOPSIS\n", stream);
    fprintf(stream, command ? "\\fBprofileinsight %s\\fR" : "\\fBprofileinsight\\fR %s",
            command ? command->name : "[COMMAND]");
    put_roff(*operands_of(command) ? " [OPTION...] " : " [OPTION...]", operands_of(command),
             stream);
    fputc('\n', stream);
    if (takes_paths(command))
        put_roff(".SH DESCRIPTION\n", about_paths, stream);
    const struct pi_command *inner;
    for (size_t i = 0; (inner = command_under(command, i)); i++) {
        fputs(i == 0 ? ".SH COMMANDS\n.TP\n.BR " : ".TP\n.BR ", stream);
        put_page_name(inner, false, stream);
        put_roff(" (1)\n", inner->purpose, stream);
        fputc('\n', stream);
    }
    fputs(".SH OPTIONS\n", stream);
    const struct pi_option *option;
    for (size_t i = 0; (option = option_of(command, i)); i++)
        put_option(option, stream);
    put_option(&(struct pi_option){common_option.name, NULL, "print the help, or the version"},
               stream);
    put_roff(".SH EXIT STATUS\n", exit_statuses_of(command), stream);
    fputs("\n.SH EXAMPLES\n.nf\n", stream);
    write_examples(command, write_roff, stream);
    fputs(".fi\n.SH SEE ALSO\n", stream);
    if (command)
        fputs(".BR profileinsight (1)\n.PP\n", stream);
    fputs("The whole manual is installed in\n.IR share/doc/profileinsight .\n", stream);
}
