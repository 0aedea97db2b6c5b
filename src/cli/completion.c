/* Scripts for bash and zsh, written from the table of commands. */
#include "base/text.h"
#include "cli/cli.h"
#include "rules/rule.h"

enum kind {
    NOTHING,
    FILES,
    FOLDERS,
    FINDINGS,
    CHOICES,
    COMMAND,
};

/* What completes a placeholder of the help. */
static enum kind kind_of(const char *placeholder)
{
    if (pi_matches(placeholder, "^ID$|^[ID...]$"))
        return FINDINGS;
    if (pi_matches(placeholder, "PATH|FILE"))
        return FILES;
    if (pi_matches(placeholder, "DIR|FOLDER"))
        return FOLDERS;
    return strchr(placeholder, '|') ? CHOICES : NOTHING;
}

static const char *operands_of(const struct pi_command *command)
{
    return command->operands ? command->operands : "PATH...";
}

static enum kind kind_of_operands(const struct pi_command *command)
{
    return command->runs_command ? COMMAND : kind_of(operands_of(command));
}

/* Separated by spaces. */
static void put_words(enum kind kind, const char *placeholder)
{
    for (size_t i = 0; kind == FINDINGS && i < PI_RULE_COUNT; i++)
        printf(i == 0 ? "%s" : " %s", pi_rules[i]->id);
    for (const char *c = placeholder; kind == CHOICES && *c; c++)
        if (!strchr("[].", *c))
            putchar(*c == '|' ? ' ' : *c);
}

static const char *last_word(const char *name)
{
    const char *space = strrchr(name, ' ');
    return space ? space + 1 : name;
}

static void for_each_command(void (*put)(const struct pi_command *command))
{
    const struct pi_command *command;
    for (size_t i = 0; (command = pi_command_at(i)); i++) {
        put(command);
        for (size_t k = 0; command->subcommands && command->subcommands[k]; k++)
            put(command->subcommands[k]);
    }
}

static void put_bash_kind(enum kind kind, const char *placeholder)
{
    static const char *const prefixes[] = {
        [FILES] = "@files", [FOLDERS] = "@folders", [COMMAND] = "@command"};
    printf("'%s", prefixes[kind] ? prefixes[kind] : "");
    put_words(kind, placeholder);
    putchar('\'');
}

static void put_bash_command(const struct pi_command *command)
{
    printf("    '%s')\n        inner='", command->name);
    for (size_t i = 0; command->subcommands && command->subcommands[i]; i++)
        printf("%s ", last_word(command->subcommands[i]->name));
    fputs("' operands=", stdout);
    put_bash_kind(kind_of_operands(command), operands_of(command));
    fputs("\n        switches='--help", stdout);
    const struct pi_option *option;
    for (size_t i = 0; (option = pi_option_at(command, i)); i++)
        if (!option->value)
            printf(" --%s", option->name);
    fputs("'\n        values=(", stdout);
    for (size_t i = 0; (option = pi_option_at(command, i)); i++) {
        if (!option->value)
            continue;
        printf("\n            [--%s]=", option->name);
        put_bash_kind(kind_of(option->value), option->value);
    }
    puts(")\n        ;;");
}

/* Needs nothing of the bash-completion package. Bash splits --name=value into three words. */
static const char bash_logic[] =
    "_profileinsight() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} command='' option='' i past_options=''\n"
    "    local inner operands switches offer\n"
    "    local -A values\n"
    "    _profileinsight_describe ''\n"
    "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
    "        local seen=${COMP_WORDS[i]}\n"
    "        if [[ $option ]]; then\n"
    "            [[ $seen == = ]] || option=\n"
    "        elif [[ $seen == -* && ! $past_options ]]; then\n"
    "            [[ $seen != -- ]] || past_options=1\n"
    "            [[ ! ${values[$seen]+set} ]] || option=$seen\n"
    "        elif [[ $operands == @command ]]; then\n"
    "            declare -F _command_offset >/dev/null && _command_offset $i && return\n"
    "            operands=@files past_options=1\n"
    "        elif [[ ($command || $i == 1) && \" $inner \" == *\" $seen \"* ]]; then\n"
    "            command=${command:+$command }$seen\n"
    "            _profileinsight_describe \"$command\"\n"
    "        else\n"
    "            inner=\n"
    "        fi\n"
    "    done\n"
    "    [[ $command || $COMP_CWORD == 1 ]] || inner=\n"
    "    if [[ $option ]]; then\n"
    "        offer=${values[$option]} inner='' word=${word#=}\n"
    "    elif [[ $word == -* && ! $past_options ]]; then\n"
    "        offer=\"$switches ${!values[*]}\" inner=\n"
    "    else\n"
    "        offer=$operands\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$inner ${offer##@*}\" -- \"$word\")\n"
    "    ((${#COMPREPLY[@]} == 0)) || return 0\n"
    "    case $offer in\n"
    "    @files) compopt -o default 2>/dev/null ;;\n"
    "    @folders) compopt -o dirnames 2>/dev/null ;;\n"
    "    @command) mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "        compopt -o default 2>/dev/null ;;\n"
    "    esac\n"
    "    return 0\n"
    "}\n"
    "complete -F _profileinsight profileinsight profileinsight-mpi\n";

static void print_bash(void)
{
    printf("# Written by `profileinsight completion bash`.\n"
           "_profileinsight_describe() {\n"
           "    case $1 in\n"
           "    '')\n"
           "        _profileinsight_describe %s\n"
           "        switches+=' --version' inner='",
           pi_command_at(0)->name);
    for (size_t i = 0; pi_command_at(i); i++)
        printf("%s ", pi_command_at(i)->name);
    puts("help'\n        ;;\n    help)\n"
         "        _profileinsight_describe ''\n"
         "        operands=${inner% help} inner='' switches='' values=()\n        ;;");
    for_each_command(put_bash_command);
    printf("    esac\n}\n\n%s", bash_logic);
}

/* Inside single quotes, and with a backslash before each of `special`. */
static void put_zsh_text(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf(strchr(special, *text) ? "\\%c" : "%c", *text);
    }
}

/* The end of a specification of _arguments: the message and the action. */
static void put_zsh_action(enum kind kind, const char *placeholder)
{
    static const char *const actions[] = {
        [NOTHING] = " ",  [FILES] = "_files", [FOLDERS] = "_files -/",
        [FINDINGS] = "(", [CHOICES] = "(",    [COMMAND] = "_normal"};
    putchar(':');
    put_zsh_text(placeholder, ":\\");
    printf(":%s", actions[kind]);
    put_words(kind, placeholder);
    fputs(*actions[kind] == '(' ? ")'" : "'", stdout);
}

static void put_zsh_listing(const struct pi_command *command)
{
    printf("\n            '%s:", last_word(command->name));
    put_zsh_text(command->purpose, "\\");
    putchar('\'');
}

static void put_zsh_command(const struct pi_command *command)
{
    printf("    '%s')\n        inner=(", command->name);
    for (size_t i = 0; command->subcommands && command->subcommands[i]; i++)
        put_zsh_listing(command->subcommands[i]);
    fputs(")\n        specs=('--help[print the help]'", stdout);
    const struct pi_option *option;
    for (size_t i = 0; (option = pi_option_at(command, i)); i++) {
        printf("\n            '*--%s%s[", option->name, option->value ? "=" : "");
        put_zsh_text(option->help, "[]:\\");
        fputs(option->value ? "]" : "]'", stdout);
        if (option->value)
            put_zsh_action(kind_of(option->value), option->value);
    }
    if (*operands_of(command)) {
        fputs(command->runs_command ? "\n            '(-)*::" : "\n            '*", stdout);
        put_zsh_action(kind_of_operands(command), operands_of(command));
    }
    puts(")\n        ;;");
}

/* It works both as a file in $fpath and when it is sourced. */
static const char zsh_logic[] = "_profileinsight() {\n"
                                "    local command='' result=1\n"
                                "    local -a inner specs\n"
                                "    _profileinsight_describe ''\n"
                                "    while ((CURRENT > 2 && ${inner[(I)${(b)words[2]}:*]})); do\n"
                                "        command=${command:+$command }$words[2]\n"
                                "        _profileinsight_describe $command\n"
                                "        shift words\n"
                                "        ((CURRENT--))\n"
                                "    done\n"
                                "    if ((CURRENT == 2 && $#inner)) && [[ $PREFIX != -* ]]; then\n"
                                "        _describe -t commands command inner && result=0\n"
                                "    fi\n"
                                "    _arguments -S : $specs && result=0\n"
                                "    return result\n"
                                "}\n"
                                "if [[ $funcstack[1] == _profileinsight ]]; then\n"
                                "    _profileinsight \"$@\"\n"
                                "else\n"
                                "    compdef _profileinsight profileinsight profileinsight-mpi\n"
                                "fi\n";

static void print_zsh(void)
{
    printf("#compdef profileinsight profileinsight-mpi\n"
           "# Written by `profileinsight completion zsh`.\n"
           "_profileinsight_describe() {\n"
           "    case $1 in\n"
           "    '')\n"
           "        _profileinsight_describe %s\n"
           "        specs+=('--version[print the version]')\n"
           "        inner=(",
           pi_command_at(0)->name);
    for (size_t i = 0; pi_command_at(i); i++)
        put_zsh_listing(pi_command_at(i));
    puts(")\n        ;;");
    for_each_command(put_zsh_command);
    printf("    esac\n}\n\n%s", zsh_logic);
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    const char *shell = arguments->path_count == 1 ? arguments->paths[0] : "";
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else
        return pi_error_create(PI_ERROR_ARGUMENT, "source <(profileinsight completion bash)",
                               "completion takes one shell, bash or zsh");
    return NULL;
}

const struct pi_command pi_command_completion = {
    .name = "completion",
    .purpose = "a script that makes the Tab key complete commands and options",
    .examples = "  profileinsight completion bash\n"
                "  source <(profileinsight completion bash)   # in ~/.bashrc\n"
                "  source <(profileinsight completion zsh)    # in ~/.zshrc, after compinit\n",
    .operands = "bash|zsh",
    .run = run,
};
