#include "record/launch.h"

#include <string.h>
#include <unistd.h>

#include "record/protocol.h"

extern char **environ;

static const char *prepare_pytorch(struct pi_launch *launch)
{
    const char *hook =
        pi_arena_format(&launch->arena, "%s/profileinsight/python", launch->libraries);
    if (!hook || !pi_path_exists(pi_format_path("%s/sitecustomize.py", hook).text))
        return "its hook is missing from this installation";
    if (strchr(hook, ':'))
        return "PYTHONPATH cannot hold a path with a colon in it";
    pi_launch_prepend(launch, "PYTHONPATH", hook);
    return NULL;
}

static const char *prepare_regions(struct pi_launch *launch)
{
    if (!pi_path_exists(launch->library))
        return "libprofileinsight-record.so is missing from this installation";
    pi_launch_set(launch, PI_RECORD_LIBRARY, launch->library);
    return NULL;
}

static const struct pi_launch_row pytorch = {"pytorch", prepare_pytorch};
static const struct pi_launch_row regions = {"regions", prepare_regions};

const struct pi_launch_row *const pi_launch_rows[] = {
    &pytorch,
    &regions,
    &pi_launch_cuda,
    &pi_launch_nvtx,
    &pi_launch_opencl,
    &pi_launch_rocm, /* After PyTorch's, to which it gives way. */
    NULL,
};

/* Keeps the NULL at the end. */
#define APPEND(launch, list, word)                                                                 \
    do {                                                                                           \
        if (PI_RESERVE(list, (list)->count + 2)) {                                                 \
            (list)->items[(list)->count++] = (word);                                               \
            (list)->items[(list)->count] = NULL;                                                   \
        } else {                                                                                   \
            (launch)->lacks_memory = true;                                                         \
        }                                                                                          \
    } while (0)

void pi_launch_init(struct pi_launch *launch, char *const *command)
{
    *launch = (struct pi_launch){0};
    for (; *command; command++)
        APPEND(launch, &launch->command, *command);
    for (char **entry = environ; *entry; entry++)
        APPEND(launch, &launch->environment, *entry);
}

void pi_launch_deinit(struct pi_launch *launch)
{
    free(launch->command.items);
    free(launch->environment.items);
    pi_arena_deinit(&launch->arena);
}

static char **find_entry(const struct pi_launch *launch, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < launch->environment.count; i++) {
        char **entry = &launch->environment.items[i];
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    }
    return NULL;
}

const char *pi_launch_variable(const struct pi_launch *launch, const char *name)
{
    char **entry = find_entry(launch, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void pi_launch_set(struct pi_launch *launch, const char *name, const char *value)
{
    char *entry = value ? pi_arena_format(&launch->arena, "%s=%s", name, value) : NULL;
    char **old = find_entry(launch, name);
    if (!entry)
        launch->lacks_memory = true;
    else if (old)
        *old = entry;
    else
        APPEND(launch, &launch->environment, entry);
}

void pi_launch_prepend(struct pi_launch *launch, const char *name, const char *entry)
{
    const char *list = pi_launch_variable(launch, name);
    size_t length = strlen(entry);
    for (const char *at = list; at && (at = strstr(at, entry)); at++)
        if ((at == list || at[-1] == ':') && (at[length] == ':' || !at[length]))
            return;
    pi_launch_set(launch, name,
                  list && *list ? pi_arena_format(&launch->arena, "%s:%s", entry, list) : entry);
}

const char *pi_launch_preload(struct pi_launch *launch, const char *path)
{
    if (!path || access(path, R_OK) != 0)
        return "its library is missing from this installation";
    if (strpbrk(path, ": "))
        return "a library cannot be preloaded from a path with a space or a colon in it";
    pi_launch_prepend(launch, "LD_PRELOAD", path);
    /* AddressSanitizer would end a job in which it is not the first library. */
    pi_launch_prepend(launch, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return NULL;
}

void pi_launch_wrap(struct pi_launch *launch, const char *const *words)
{
    char **old = launch->command.items;
    size_t old_count = launch->command.count;
    memset(&launch->command, 0, sizeof launch->command);
    for (; *words; words++) {
        char *word = pi_arena_copy(&launch->arena, *words, strlen(*words));
        launch->lacks_memory |= !word;
        APPEND(launch, &launch->command, word);
    }
    for (size_t i = 0; i < old_count; i++)
        APPEND(launch, &launch->command, old[i]);
    free(old);
}
