/* Stands in for ROCTx, PerfStubs, CrayPAT, Caliper, LIKWID and an ITT collector. Prints each call.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PLAIN(function)                                                                            \
    void function(void)                                                                            \
    {                                                                                              \
        puts(#function);                                                                           \
    }
#define NAMED(function)                                                                            \
    int function(const char *name)                                                                 \
    {                                                                                              \
        return printf(#function " %s\n", name) < 0;                                                \
    }

NAMED(roctxRangePushA)
PLAIN(roctxRangePop)
PLAIN(ps_tool_initialize)
PLAIN(ps_tool_register_thread)
NAMED(ps_tool_start_string)
NAMED(ps_tool_stop_string)
NAMED(cali_begin_region)
NAMED(cali_end_region)
PLAIN(likwid_markerInit)
PLAIN(likwid_markerThreadInit)
NAMED(likwid_markerStartRegion)
NAMED(likwid_markerStopRegion)
PLAIN(likwid_markerClose)

uint64_t roctxRangeStartA(const char *name)
{
    printf("roctxRangeStartA %s\n", name);
    return (uint64_t)strdup(name);
}

void roctxRangeStop(uint64_t id)
{
    printf("roctxRangeStop %s\n", (const char *)id);
}

int PAT_region_begin(int id, const char *label)
{
    return printf("PAT_region_begin %d %s\n", id, label) > 0;
}

int PAT_region_end(int id)
{
    return printf("PAT_region_end %d\n", id) > 0;
}

/* A test shows it Intel's own client, in libomp, to prove that this layout is right. */
struct itt_client {
    unsigned char magic[8];
    unsigned long version[3];
    long flags[3];
    pthread_mutex_t mutex;
    void *library, *error_handler, *path;
    struct itt_function {
        const char *name;
        void **slot, *before_start, *when_absent;
        int group;
    } * functions;
};

struct itt_id {
    unsigned long long words[3];
};

void __itt_api_init(struct itt_client *client, int groups)
{
    (void)groups;
    printf("client %016llx version %lu", *(unsigned long long *)client->magic, client->version[0]);
    pthread_mutex_lock(&client->mutex);
    for (struct itt_function *function = client->functions; function->name; function++) {
        void *own = dlsym(client->library, function->name);
        *function->slot = own ? own : function->when_absent;
        if (!strcmp(function->name, "__itt_task_begin") ||
            !strcmp(function->name, "__itt_frame_end_v3"))
            printf(" %s in group %d", function->name, function->group);
    }
    pthread_mutex_unlock(&client->mutex);
    puts("");
}

void *__itt_domain_create(const char *name)
{
    static int domain[16] = {1};
    printf("domain %s\n", name);
    return domain;
}

void *__itt_string_handle_create(const char *name)
{
    return strdup(name);
}

void __itt_task_begin(void *domain, struct itt_id id, struct itt_id parent, const char *name)
{
    (void)domain, (void)id, (void)parent;
    printf("task %s\n", name);
}

static unsigned long long overlapped;

void __itt_task_begin_overlapped(void *domain, struct itt_id id, struct itt_id parent,
                                 const char *name)
{
    (void)domain, (void)parent;
    overlapped = id.words[0];
    printf("overlapped %s\n", name);
}

void __itt_task_end_overlapped(void *domain, struct itt_id id)
{
    (void)domain;
    puts(overlapped && id.words[0] == overlapped ? "end of overlapped" : "end of an unknown task");
}

PLAIN(__itt_task_end)
PLAIN(__itt_frame_begin_v3)
PLAIN(__itt_frame_end_v3)
