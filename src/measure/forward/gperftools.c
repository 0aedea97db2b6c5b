/* gperftools knows no regions: they decide when it samples, and when it writes the heap. */
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure/forward/forward.h"

#define MOST_HEAP_PROFILES 100

/* In all threads, so that the workers of a region are sampled too. */
static atomic_long open_regions;

static void name_file(char path[PATH_MAX], const char *ending)
{
    const char *folder = pi_setting_get("OUTPUT");
    folder = folder && *folder ? folder : ".";
    mkdir(folder, 0777); /* Opening the file tells of a failure. */
    snprintf(path, PATH_MAX, "%s/%s-%d%s", folder, program_invocation_short_name, (int)getpid(),
             ending);
}

/* Called by the handler of SIGPROF. */
static int is_in_region(void *unused)
{
    (void)unused;
    return atomic_load_explicit(&open_regions, memory_order_relaxed) > 0;
}

static const char *start_sampling(struct pi_tool *tool)
{
    struct options {
        int (*keeps_sample)(void *);
        void *argument;
    } options = {is_in_region, NULL};
    char path[PATH_MAX];
    name_file(path, ".prof");
    if (!((int (*)(const char *, struct options *))tool->calls[PI_TOOL_OPEN])(path, &options))
        return "it is running already, or cannot write its file";
    return NULL;
}

static bool is_outermost(const struct pi_region_event *event)
{
    return event->kind != PI_REGION_NESTED || event->depth == 0;
}

static void count_begin(void *tool, const struct pi_region_event *event)
{
    (void)tool;
    if (is_outermost(event))
        atomic_fetch_add(&open_regions, 1);
}

static void count_end(void *tool, const struct pi_region_event *event)
{
    (void)tool;
    if (is_outermost(event))
        atomic_fetch_sub(&open_regions, 1);
}

static void stop(void *data)
{
    const struct pi_tool *tool = data;
    if (tool->process == getpid())
        tool->calls[PI_TOOL_CLOSE]();
}

const struct pi_forward_style pi_style_cpu_profile = {start_sampling, count_begin, count_end, stop};

static const char *start_heap_profile(struct pi_tool *tool)
{
    char prefix[PATH_MAX];
    name_file(prefix, "");
    ((void (*)(const char *))tool->calls[PI_TOOL_OPEN])(prefix);
    return NULL;
}

/* Only after a region's first call: each is a file. */
static void write_heap_profile(void *data, const struct pi_region_event *event)
{
    static atomic_int count;
    const struct pi_tool *tool = data;
    if (event->kind != PI_REGION_NESTED || event->depth > 0 || *event->note)
        return;
    *event->note = 1;
    if (atomic_fetch_add(&count, 1) >= MOST_HEAP_PROFILES)
        pi_measure_warn("gperftools-heap has written 100 profiles, and is asked for no more");
    else if (tool->process == getpid())
        ((void (*)(const char *))tool->calls[PI_TOOL_END])(event->name);
}

const struct pi_forward_style pi_style_heap_profile = {start_heap_profile, NULL, write_heap_profile,
                                                       stop};
