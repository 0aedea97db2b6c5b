/* Tools that begin and end a region by its name or number: PerfStubs, Caliper, LIKWID, CrayPAT. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "measure/forward/forward.h"

#define LIKWID_TAG_SIZE 96
#define MOST_NUMBERS 4096
#define DEFAULT_CRAYPAT_LIMIT 100

/* A bit for each tool that knows this thread. */
static _Thread_local unsigned introduced __attribute__((tls_model("initial-exec")));

static const char *open_tool(struct pi_tool *tool)
{
    if (tool->calls[PI_TOOL_OPEN])
        tool->calls[PI_TOOL_OPEN]();
    introduced |= 1U << tool->index;
    return NULL;
}

static void introduce_thread(const struct pi_tool *tool)
{
    if (tool->calls[PI_TOOL_OPEN_THREAD] && !(introduced & 1U << tool->index)) {
        introduced |= 1U << tool->index;
        tool->calls[PI_TOOL_OPEN_THREAD]();
    }
}

/* These tools complain of regions that do not nest. */
static void pass_name(const struct pi_tool *tool, enum pi_tool_call call,
                      const struct pi_region_event *event)
{
    if (event->kind != PI_REGION_NESTED)
        return;
    introduce_thread(tool);
    ((void (*)(const char *))tool->calls[call])(event->name);
}

static void begin_name(void *tool, const struct pi_region_event *event)
{
    pass_name(tool, PI_TOOL_BEGIN, event);
}

static void end_name(void *tool, const struct pi_region_event *event)
{
    pass_name(tool, PI_TOOL_END, event);
}

const struct pi_forward_style pi_style_names = {open_tool, begin_name, end_name, NULL};

/* LIKWID's result file has words between blanks. Its counters stay with the parent of a fork. */
static void pass_tag(const struct pi_tool *tool, enum pi_tool_call call,
                     const struct pi_region_event *event)
{
    if (event->kind != PI_REGION_NESTED || tool->process != getpid())
        return;
    char tag[LIKWID_TAG_SIZE] = "";
    for (size_t i = 0; i + 1 < sizeof tag && event->name[i]; i++)
        tag[i] = (char)((unsigned char)event->name[i] <= ' ' ? '_' : event->name[i]);
    introduce_thread(tool);
    ((int (*)(const char *))tool->calls[call])(tag);
}

static void begin_tag(void *tool, const struct pi_region_event *event)
{
    pass_tag(tool, PI_TOOL_BEGIN, event);
}

static void end_tag(void *tool, const struct pi_region_event *event)
{
    pass_tag(tool, PI_TOOL_END, event);
}

static void close_likwid(void *data)
{
    const struct pi_tool *tool = data;
    if (tool->process == getpid())
        tool->calls[PI_TOOL_CLOSE]();
}

const struct pi_forward_style pi_style_likwid = {open_tool, begin_tag, end_tag, close_likwid};

static int number_limit = DEFAULT_CRAYPAT_LIMIT;

static const char *read_number_limit(struct pi_tool *tool)
{
    (void)tool;
    const char *text = getenv("PAT_RT_REGION_MAX");
    long limit = text ? strtol(text, NULL, 10) : 0;
    if (limit > 0)
        number_limit = (int)pi_min(limit, MOST_NUMBERS);
    return NULL;
}

/* The same for a name in every thread, from 1; or -1 past the limit. */
static int number_of(const char *name)
{
    static _Atomic(const char *) names[MOST_NUMBERS];
    for (int i = 0; i < number_limit; i++) {
        const char *known = NULL;
        if (atomic_compare_exchange_strong(&names[i], &known, name) || strcmp(known, name) == 0)
            return i + 1;
    }
    pi_measure_warn("some regions are not forwarded to craypat: there are more names than "
                    "PAT_RT_REGION_MAX, or than 4096");
    return -1;
}

static void begin_number(void *data, const struct pi_region_event *event)
{
    const struct pi_tool *tool = data;
    if (event->kind != PI_REGION_NESTED)
        return;
    if (!*event->note)
        *event->note = (uint64_t)number_of(event->name);
    if ((int)*event->note > 0)
        ((int (*)(int, const char *))tool->calls[PI_TOOL_BEGIN])((int)*event->note, event->name);
}

static void end_number(void *data, const struct pi_region_event *event)
{
    const struct pi_tool *tool = data;
    if (event->kind == PI_REGION_NESTED && (int)*event->note > 0)
        ((int (*)(int))tool->calls[PI_TOOL_END])((int)*event->note);
}

const struct pi_forward_style pi_style_numbers = {read_number_limit, begin_number, end_number,
                                                  NULL};
