#include "measure/forward/forward.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure/registry.h"

#define MOST_TOOLS 16

static bool bind_calls(const struct pi_forwarder *forwarder, void *library, struct pi_tool *tool)
{
    tool->library = library;
    for (int call = 0; call < PI_TOOL_CALL_COUNT; call++) {
        const char *symbol = forwarder->symbols[call];
        tool->calls[call] = symbol ? (pi_any_function)dlsym(library, symbol) : NULL;
        if (symbol && !tool->calls[call])
            return false;
    }
    return true;
}

/* A library is never closed, since its constructors may have started something. */
static bool bind_library(const struct pi_forwarder *forwarder, const char *path,
                         struct pi_tool *tool)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return library && bind_calls(forwarder, library, tool);
}

/* NULL, or why it is not found. */
static const char *find(const struct pi_forwarder *forwarder, struct pi_tool *tool)
{
    const char *value = forwarder->variable ? secure_getenv(forwarder->variable) : NULL;
    if (forwarder->variable && !(value && *value))
        return forwarder->when_absent;
    if (forwarder->is_named_there)
        return bind_library(forwarder, value, tool)
                   ? NULL
                   : "the library that the environment names cannot be loaded, or is no such tool";
    if (bind_calls(forwarder, RTLD_DEFAULT, tool))
        return NULL;
    for (const char *const *path = forwarder->libraries; *path; path++)
        if (bind_library(forwarder, *path, tool))
            return NULL;
    return forwarder->variable ? "its library is not in LD_LIBRARY_PATH" : forwarder->when_absent;
}

const char *pi_forwarder_why_unavailable(const struct pi_forwarder *forwarder)
{
    struct pi_tool tool;
    return find(forwarder, &tool);
}

/* NULL, or why it cannot. */
static const char *start(const char *name, size_t length)
{
    static struct pi_tool tools[MOST_TOOLS];
    const struct pi_forwarder *forwarder;
    unsigned index = 0;
    while ((forwarder = pi_forwarder_at(index)) &&
           (strncmp(forwarder->name, name, length) != 0 || forwarder->name[length]))
        index++;
    if (!forwarder || index >= MOST_TOOLS)
        return "there is no such tool; `profileinsight avail` lists them";
    struct pi_tool *tool = &tools[index];
    if (tool->process)
        return NULL; /* Named twice. */
    *tool = (struct pi_tool){.index = index, .process = getpid()};

    const struct pi_forward_style *style = forwarder->style;
    const char *reason = find(forwarder, tool);
    if (!reason && style->open)
        reason = style->open(tool);
    if (reason)
        return reason;
    struct pi_error *error = pi_listener_add(&(struct pi_listener){
        .size = sizeof(struct pi_listener),
        .data = tool,
        .begin = style->begin,
        .end = style->end,
        .finish = style->finish,
    });
    reason = error ? "there are too many listeners" : NULL;
    pi_error_destroy(error);
    return reason;
}

void pi_start_forwarding(const char *tools)
{
    while (*(tools += strspn(tools, ", "))) {
        size_t length = strcspn(tools, ", ");
        const char *reason = start(tools, length);
        if (reason) {
            char message[256];
            snprintf(message, sizeof message, "regions are not forwarded to %.*s: %s",
                     length < 64 ? (int)length : 64, tools, reason);
            pi_measure_warn(message);
        }
        tools += length;
    }
}
