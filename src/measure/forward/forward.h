/* The tools that regions can be passed on to. Each is found at run time. */
#ifndef PI_MEASURE_FORWARD_FORWARD_H
#define PI_MEASURE_FORWARD_FORWARD_H

#include <profileinsight/measure.h>

typedef void (*pi_any_function)(void);

/* What a row's `symbols` are, in order. A tool has those that its style calls. */
enum pi_tool_call {
    PI_TOOL_BEGIN,
    PI_TOOL_END,
    PI_TOOL_START, /* Of a region that may overlap others. */
    PI_TOOL_STOP,
    PI_TOOL_OPEN,
    PI_TOOL_OPEN_THREAD,
    PI_TOOL_CLOSE,
    PI_TOOL_CALL_COUNT,
};

/* One that was found. It is the `data` of its listener. */
struct pi_tool {
    void *library; /* For dlsym(). */
    pi_any_function calls[PI_TOOL_CALL_COUNT];
    unsigned index; /* Of its row. */
    int process;    /* That opened it. */
};

/* A way of calling, which several tools may share. */
struct pi_forward_style {
    const char *(*open)(struct pi_tool *tool); /* May be NULL. Returns why it cannot, or NULL. */
    void (*begin)(void *tool, const struct pi_region_event *event);
    void (*end)(void *tool, const struct pi_region_event *event);
    void (*finish)(void *tool); /* May be NULL. */
};

/* To add a tool: a row in table.c, and one in docs/connectors.md. */
struct pi_forwarder {
    const char *name;
    const char *purpose;
    const char *variable;     /* That the tool's launcher sets, or NULL. */
    bool is_named_there;      /* The variable holds the path of its library. */
    const char *libraries[4]; /* To try, unless the process has the symbols. Ends with NULL. */
    const char *symbols[PI_TOOL_CALL_COUNT];
    const char *when_absent; /* Why it is not available, and what to do. */
    const struct pi_forward_style *style;
};

/* NULL past the last. */
const struct pi_forwarder *pi_forwarder_at(size_t index);

/* NULL if it is found here. This loads its library, and does not start it. The text is static. */
const char *pi_forwarder_why_unavailable(const struct pi_forwarder *forwarder);

extern const struct pi_forward_style pi_style_ranges, pi_style_nvtx, pi_style_itt, pi_style_names,
    pi_style_likwid, pi_style_numbers, pi_style_cpu_profile, pi_style_heap_profile;

#endif
