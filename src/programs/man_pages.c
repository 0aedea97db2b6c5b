/* Writes the man page of every command into the current folder. Runs only during the build. */
#include <string.h>

#include "cli/cli.h"

static bool write_page(const struct pi_command *command)
{
    char name[64];
    snprintf(name, sizeof name, "profileinsight%s%s.1", command ? "-" : "",
             command ? command->name : "");
    for (char *space; (space = strchr(name, ' '));)
        *space = '-';
    FILE *page = fopen(name, "w");
    if (page)
        pi_print_man_page(command, page);
    if (page && fclose(page) == 0)
        return true;
    perror(name);
    return false;
}

int main(void)
{
    bool is_whole = write_page(NULL);
    const struct pi_command *command;
    for (size_t i = 0; (command = pi_command_at(i)); i++) {
        is_whole &= write_page(command);
        for (size_t k = 0; command->subcommands && command->subcommands[k]; k++)
            is_whole &= write_page(command->subcommands[k]);
    }
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
