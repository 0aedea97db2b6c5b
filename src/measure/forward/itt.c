/*
 * A client of Intel's ITT. It shows the collector a description of itself with a list of the
 * functions that it wants, and the collector fills them in. The layouts are those of ittapi 3.
 */
#include <limits.h>
#include <pthread.h>

#include "base/common.h"
#include "measure/forward/forward.h"

enum {
    GROUP_STRUCTURE = 1 << 12,
    ALL_GROUPS = -1
};

struct wanted_function {
    const char *name;
    pi_any_function *slot;
    pi_any_function before_start;
    pi_any_function when_absent;
    int group;
};

struct client {
    unsigned char magic[8];
    unsigned long major, minor, build;
    long is_started, has_mutex, counter;
    pthread_mutex_t mutex;
    void *library;
    void *error_handler;
    const char **library_path;
    struct wanted_function *functions;
    void *lists[32]; /* The collector's to use. Each release has added some. */
};

struct domain {
    volatile int is_enabled;
};

struct task_id {
    unsigned long long words[3];
};

enum {
    CREATE_DOMAIN,
    CREATE_STRING,
    BEGIN_TASK,
    END_TASK,
    BEGIN_OVERLAPPED,
    END_OVERLAPPED,
    BEGIN_FRAME,
    END_FRAME,
    CALL_COUNT,
};

static pi_any_function calls[CALL_COUNT];
static struct domain *domain;

static void *nothing(void)
{
    return NULL;
}

static const char *open_collector(struct pi_tool *tool)
{
    static const char *const names[CALL_COUNT] = {
        "__itt_domain_create",  "__itt_string_handle_create",  "__itt_task_begin",
        "__itt_task_end",       "__itt_task_begin_overlapped", "__itt_task_end_overlapped",
        "__itt_frame_begin_v3", "__itt_frame_end_v3",
    };
    static struct wanted_function functions[CALL_COUNT + 1];
    static const char *library_path[PATH_MAX / sizeof(char *)]; /* The collector writes here. */
    static struct client client = {
        .magic = {0xED, 0xAB, 0xAB, 0xEC, 0x0D, 0xEE, 0xDA, 0x30},
        .major = 3,
        .build = 20180723,
        .has_mutex = 1,
        .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
        .library_path = library_path,
        .functions = functions,
    };
    for (int i = 0; i < CALL_COUNT; i++)
        functions[i] = (struct wanted_function){names[i], &calls[i], (pi_any_function)nothing, NULL,
                                                GROUP_STRUCTURE};
    client.library = tool->library;
    ((void (*)(struct client *, int))tool->calls[PI_TOOL_OPEN])(&client, ALL_GROUPS);
    client.is_started = 1;

    if (calls[CREATE_DOMAIN] && calls[CREATE_STRING] && calls[BEGIN_TASK] && calls[END_TASK])
        domain = ((struct domain * (*)(const char *)) calls[CREATE_DOMAIN])("ProfileInsight");
    return domain ? NULL : "the attached collector takes no tasks";
}

static void begin(void *tool, const struct pi_region_event *event)
{
    (void)tool;
    if (!domain->is_enabled)
        return;
    if (event->kind == PI_REGION_STEP) {
        if (calls[BEGIN_FRAME])
            ((void (*)(struct domain *, struct task_id *))calls[BEGIN_FRAME])(domain, NULL);
        return;
    }
    bool nests = event->kind == PI_REGION_NESTED;
    pi_any_function call = calls[nests ? BEGIN_TASK : BEGIN_OVERLAPPED];
    if (!*event->note)
        *event->note = ((uint64_t(*)(const char *))calls[CREATE_STRING])(event->name);
    struct task_id id = {{nests ? 0 : event->number}}, no_parent = {{0}};
    if (call)
        ((void (*)(struct domain *, struct task_id, struct task_id, uint64_t))call)(
            domain, id, no_parent, *event->note);
}

static void end(void *tool, const struct pi_region_event *event)
{
    (void)tool;
    if (!domain->is_enabled)
        return;
    if (event->kind == PI_REGION_NESTED)
        ((void (*)(struct domain *))calls[END_TASK])(domain);
    else if (event->kind == PI_REGION_STEP && calls[END_FRAME])
        ((void (*)(struct domain *, struct task_id *))calls[END_FRAME])(domain, NULL);
    else if (event->kind == PI_REGION_OVERLAPPING && calls[END_OVERLAPPED])
        ((void (*)(struct domain *, struct task_id))calls[END_OVERLAPPED])(
            domain, (struct task_id){{event->number}});
}

const struct pi_forward_style pi_style_itt = {open_collector, begin, end, NULL};
