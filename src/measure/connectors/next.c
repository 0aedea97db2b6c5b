/* Finding the function that a wrapper stands in front of. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "measure/connectors/connector.h"

/* The library stays open if it has the function, which then cannot be unloaded. */
static void *find_from(const char *path, const char *name)
{
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    void *function = dlsym(library, name);
    Dl_info found, ours;
    if (function && dladdr(function, &found) && dladdr((void *)find_from, &ours) &&
        found.dli_fbase != ours.dli_fbase)
        return function;
    dlclose(library);
    return NULL;
}

struct listing {
    size_t to_skip;
    char path[PATH_MAX];
};

/* dlopen() in here would take the loader's two locks in the wrong order. */
static int copy_path(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct listing *listing = data;
    if (listing->to_skip-- > 0)
        return 0;
    snprintf(listing->path, sizeof listing->path, "%s", object->dlpi_name);
    return 1;
}

void *pi_find_hidden_function(const char *name, const void *caller)
{
    int error_number = errno;
    bool has_entered = pi_measure_enter();
    void *function = dlsym(RTLD_NEXT, name);
    Dl_info object;
    if (!function && caller && dladdr(caller, &object))
        function = find_from(object.dli_fname, name);
    for (size_t index = 0; !function; index++) {
        struct listing listing = {.to_skip = index};
        if (!dl_iterate_phdr(copy_path, &listing))
            break;
        function = find_from(listing.path, name);
    }
    dlerror(); /* Or the program would take our failures for its own. */
    if (has_entered)
        pi_measure_leave();
    errno = error_number;
    return function;
}
