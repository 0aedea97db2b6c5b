#include "record/connectors.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "base/installation.h"

#define LIBRARY(name) "libprofileinsight-connector-" name ".so"
#define PRELOAD "LD_PRELOAD"
/* It has the entry points of GCC's libgomp too, which tells tools nothing. */
#define LIBOMP "libomp.so.5"
#define UNVERSIONED_LIBOMP "libomp.so"

static const struct pi_connector connectors[] = {
    {.name = "mpi",
     .purpose = "MPI calls and their bytes, merged over the ranks",
     .library = LIBRARY("mpi"),
     .variables = {PRELOAD}},
    {.name = "openmp",
     .purpose = "OpenMP regions, loops, tasks and waits, through OMPT",
     .library = LIBRARY("openmp"),
     .variables = {PRELOAD, "OMP_TOOL_LIBRARIES"}},
    {.name = "openmp-gcc",
     .purpose = "The same for a program built with GCC, by running it on LLVM's runtime",
     .library = LIBRARY("openmp"),
     .variables = {PRELOAD, "OMP_TOOL_LIBRARIES"},
     .needs_libomp = true},
    {.name = "kokkos",
     .purpose = "Kokkos kernels, regions, fences, copies and allocations",
     .library = LIBRARY("kokkos"),
     .variables = {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}},
    {.name = "malloc",
     .purpose = "malloc, cudaMalloc, hipMalloc and their kin, with bytes",
     .library = LIBRARY("malloc"),
     .variables = {PRELOAD}},
    {.name = "instrument",
     .purpose = "Every function of code built with -finstrument-functions",
     .library = LIBRARY("instrument"),
     .variables = {PRELOAD}},
    {.name = "function",
     .purpose = "Any function of a shared library, written function:NAME",
     .library = LIBRARY("function"),
     .variables = {PRELOAD},
     .argument = "NAME",
     .argument_variable = "PROFILEINSIGHT_FUNCTIONS"},
};

const struct pi_connector *pi_connector_at(size_t index)
{
    return index < PI_COUNT(connectors) ? &connectors[index] : NULL;
}

/* The name by which the loader finds it, or NULL. */
static const char *find_libomp(void)
{
    static const char *const names[] = {LIBOMP, UNVERSIONED_LIBOMP};
    for (size_t i = 0; i < PI_COUNT(names); i++) {
        void *library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
        if (library) {
            dlclose(library);
            return names[i];
        }
    }
    return NULL;
}

static const char *path_of(const struct pi_connector *connector, struct pi_arena *arena)
{
    const char *folder = pi_library_folder(arena);
    return folder ? pi_arena_format(arena, "%s/%s", folder, connector->library) : NULL;
}

const char *pi_connector_why_unavailable(const struct pi_connector *connector)
{
    struct pi_arena arena = {0};
    const char *path = path_of(connector, &arena);
    const char *reason = NULL;
    if (!path || access(path, R_OK) != 0)
        reason = "its library is missing from this installation";
    else if (strcmp(connector->variables[0], PRELOAD) == 0 && strpbrk(path, ": "))
        reason = "a library cannot be preloaded from a path with a space or a colon in it";
    else if (connector->needs_libomp && !find_libomp())
        reason = "LLVM's OpenMP runtime, libomp, is not installed or not in LD_LIBRARY_PATH";
    pi_arena_deinit(&arena);
    return reason;
}

/* Kokkos loads one tool, and aborts if its two variables differ. */
static bool is_taken(const struct pi_launch *launch, const char *variable, const char *path)
{
    const char *value = pi_launch_variable(launch, variable);
    return strncmp(variable, "KOKKOS", 6) == 0 && value && *value && strcmp(value, path) != 0;
}

/* NULL, or why it cannot. */
static const char *attach(struct pi_launch *launch, const struct pi_connector *connector,
                          const char *argument)
{
    const char *reason = pi_connector_why_unavailable(connector);
    const char *path = path_of(connector, &launch->arena);
    if (reason || !path)
        return reason ? reason : "there is not enough memory";
    for (const char *const *variable = connector->variables; *variable; variable++)
        if (is_taken(launch, *variable, path))
            return "the environment names another tool, and Kokkos loads only one";
    if (connector->needs_libomp)
        pi_launch_prepend(launch, PRELOAD, find_libomp());
    for (const char *const *variable = connector->variables; *variable; variable++)
        pi_launch_prepend(launch, *variable, path);
    if (argument) {
        const char *list = pi_launch_variable(launch, connector->argument_variable);
        pi_launch_set(launch, connector->argument_variable,
                      list && *list ? pi_arena_format(&launch->arena, "%s,%s", list, argument)
                                    : argument);
    }
    return NULL;
}

static struct pi_error *attach_by_name(struct pi_launch *launch, char *name)
{
    char *argument = strchr(name, ':');
    if (argument)
        *argument++ = '\0';
    const struct pi_connector *connector = connectors;
    while (connector < connectors + PI_COUNT(connectors) && strcmp(connector->name, name) != 0)
        connector++;
    if (connector == connectors + PI_COUNT(connectors))
        return pi_error_create(
            PI_ERROR_ARGUMENT,
            "`profileinsight avail` lists the connectors; PyTorch and GPUs need none",
            "there is no connector named \"%s\"", name);
    if (connector->argument && !(argument && *argument))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "write the connector %s as %s:%s", name,
                               name, connector->argument);
    if (argument && !connector->argument)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "the connector %s takes no \":\"", name);
    const char *reason = attach(launch, connector, argument);
    if (reason)
        return pi_error_create(PI_ERROR_IO, NULL, "the connector %s is not available: %s", name,
                               reason);
    return NULL;
}

struct pi_error *pi_connectors_attach(struct pi_launch *launch, const char *names)
{
    char *list = pi_arena_copy(&launch->arena, names, strlen(names));
    if (!list)
        return pi_error_no_memory();
    struct pi_error *first = NULL;
    char *rest;
    for (char *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        struct pi_error *error = attach_by_name(launch, name);
        if (error && pi_error_code(error) == PI_ERROR_ARGUMENT) {
            pi_error_destroy(first);
            return error;
        }
        if (first)
            pi_error_destroy(error);
        else
            first = error;
    }
    return first ? first : pi_error_unless_allocated(!launch->lacks_memory);
}
