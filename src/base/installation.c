#include "base/installation.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

const char *pi_library_folder(struct pi_arena *arena)
{
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
        return NULL;
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
    }
    return pi_arena_format(arena, "%s/lib", path);
}
