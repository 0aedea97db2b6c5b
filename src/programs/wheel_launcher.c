/*
 * The command that pip puts on the PATH. It becomes the program of its own name in the Python
 * package, which finds its libraries beside itself. A Python script would add tens of milliseconds
 * to every run, and change the signals and the locale that a measured job inherits. It runs `time`
 * itself, since starting a second program would add half as much again to the timed command.
 */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/installation.h"
#include "cli/cli.h"

#define EXIT_NOT_RUN 127

/* Where installers put packages, from the folder above their commands: a virtual environment,
 * conda, --user or --prefix; --target; --home. */
static const char *const layouts[] = {"lib/python3*/*-packages", "lib64/python3*/*-packages", ".",
                                      "lib/python", "lib/pypy3*/*-packages"};

/* Several Pythons may share one folder of commands, as under ~/.local. The installation that wrote
 * this command is the latest of its version. Leaves `folder` alone if there is none. */
static void find_packages(const char *prefix, char folder[PATH_MAX])
{
    char literal[2 * PATH_MAX], pattern[3 * PATH_MAX], *end = literal;
    for (; *prefix; prefix++) {
        if (strchr("*?[\\", *prefix))
            *end++ = '\\';
        *end++ = *prefix;
    }
    *end = '\0';
    time_t latest = 0;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts && !*folder; i++) {
        snprintf(pattern, sizeof pattern, "%s/%s/profileinsight-" PI_VERSION ".dist-info", literal,
                 layouts[i]);
        glob_t found;
        if (glob(pattern, 0, NULL, &found) != 0)
            continue;
        for (size_t k = 0; k < found.gl_pathc; k++) {
            const char *path = found.gl_pathv[k];
            struct stat status;
            if (stat(path, &status) == 0 && status.st_mtime >= latest) {
                latest = status.st_mtime;
                snprintf(folder, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path), path);
            }
        }
        globfree(&found);
    }
}

/* Returns the last part of the path, which it takes away. */
static const char *cut_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    *slash = '\0';
    return slash + 1;
}

/* In place of cli/commands.c, which keeps the other commands out of this program. */
const struct pi_command *pi_command_at(size_t index)
{
    return index == 0 ? &pi_command_time : NULL;
}

/* Returns this command's name. Leaves `folder` empty if the package is not found. */
static const char *find_own_package(char prefix[PATH_MAX], char folder[PATH_MAX])
{
    if (readlink("/proc/self/exe", prefix, PATH_MAX - 1) <= 0)
        return "";
    const char *name = cut_name(prefix);
    cut_name(prefix);
    find_packages(prefix, folder);
    return name;
}

/* In place of base/installation.c. */
const char *pi_library_folder(struct pi_arena *arena)
{
    char prefix[PATH_MAX] = "", folder[PATH_MAX] = "";
    find_own_package(prefix, folder);
    return *folder ? pi_arena_format(arena, "%s/profileinsight/lib", folder) : NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], pi_command_time.name) == 0)
        return pi_run_program(argc, argv, NULL);
    char prefix[PATH_MAX] = "", folder[PATH_MAX] = "", program[2 * PATH_MAX];
    const char *name = find_own_package(prefix, folder);
    snprintf(program, sizeof program, "%s/profileinsight/bin/%s", folder, name);
    if (*folder) {
        execv(program, argv);
        fprintf(stderr, "profileinsight: %s: %s\nTry: install it again\n", program,
                strerror(errno));
    } else {
        fputs("profileinsight: this command cannot find the Python package that it came with\n"
              "Try: python3 -m profileinsight, or a link to the command in place of a copy\n",
              stderr);
    }
    return EXIT_NOT_RUN;
}
