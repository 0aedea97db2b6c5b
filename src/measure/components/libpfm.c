/* libpfm4, which knows the events of each CPU. Its structs are declared as of its first ABI. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "base/library.h"
#include "measure/components/perf.h"

enum {
    NOT_FOUND = -4,
    USER_MODE = 8,
    FOR_PMU = 0,
    FOR_PERF_EVENT = 1,
    CORE_PMU = 1,
    UNIT_MASK = 1,
    MOST_PMUS = 4096,
};

struct encoding {
    struct perf_event_attr *event;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

struct pmu_info {
    const char *name, *description;
    size_t size;
    int pmu, type, event_count, first_event, longest_encoding, counters, fixed_counters;
    unsigned is_present : 1, other_flags : 31;
};

struct event_info {
    const char *name, *description, *equivalent;
    size_t size;
    uint64_t code;
    int pmu, type, index, attribute_count, reserved;
    unsigned flags;
};

struct attribute_info {
    const char *name, *description, *equivalent;
    size_t size;
    uint64_t code;
    int type, index, provider;
    unsigned flags;
    uint64_t default_value;
};

static struct functions {
    int (*initialize)(void);
    const char *(*strerror)(int code);
    int (*get_os_event_encoding)(const char *name, int modes, int os, struct encoding *out);
    int (*get_pmu_info)(int pmu, struct pmu_info *out);
    int (*get_event_next)(int event);
    int (*get_event_info)(int event, int os, struct event_info *out);
    int (*get_event_attr_info)(int event, int attribute, int os, struct attribute_info *out);
} pfm;

#define SYMBOL(name)                                                                               \
    {                                                                                              \
        "pfm_" #name, offsetof(struct functions, name)                                             \
    }
static const struct pi_symbol symbols[] = {
    SYMBOL(initialize),          SYMBOL(strerror),       SYMBOL(get_os_event_encoding),
    SYMBOL(get_pmu_info),        SYMBOL(get_event_next), SYMBOL(get_event_info),
    SYMBOL(get_event_attr_info),
};

static const char *absence;

static void load(void)
{
    void *library = dlopen("libpfm.so.4", RTLD_LAZY);
    if (!library || pi_bind_symbols(library, symbols, PI_COUNT(symbols), &pfm) > 0)
        absence = "it needs libpfm.so.4, from the package libpfm4 or libpfm";
    else if (pfm.initialize() != 0)
        absence = "libpfm does not start on this machine";
}

const char *pi_why_no_libpfm(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return absence;
}

bool pi_libpfm_encode(const char *name, struct perf_event_attr *event, const char **fault)
{
    if (pi_why_no_libpfm())
        return false;
    /* Its idea of the struct may be longer than ours. */
    union {
        struct perf_event_attr event;
        char room[512];
    } wide = {.room = {0}};
    struct encoding encoding = {.event = &wide.event, .size = sizeof encoding};
    int status = pfm.get_os_event_encoding(name, USER_MODE, FOR_PERF_EVENT, &encoding);
    *event = wide.event;
    *fault = status == 0 || status == NOT_FOUND ? NULL : pfm.strerror(status);
    return status != NOT_FOUND;
}

static bool list_event(int index, bool (*visit)(void *, const char *, const char *), void *context)
{
    struct event_info event = {.size = sizeof event};
    if (pfm.get_event_info(index, FOR_PMU, &event) != 0)
        return true;
    bool has_masks = false;
    for (int i = 0; i < event.attribute_count; i++) {
        struct attribute_info mask = {.size = sizeof mask};
        if (pfm.get_event_attr_info(index, i, FOR_PMU, &mask) != 0 || mask.type != UNIT_MASK)
            continue;
        has_masks = true;
        char name[256];
        snprintf(name, sizeof name, "%s:%s", event.name, mask.name);
        if (!visit(context, name, mask.description))
            return false;
    }
    return has_masks || visit(context, event.name, event.description);
}

void pi_libpfm_list(bool (*visit)(void *context, const char *name, const char *description),
                    void *context)
{
    for (int pmu = 0; pmu < MOST_PMUS && !pi_why_no_libpfm(); pmu++) {
        struct pmu_info info = {.size = sizeof info};
        if (pfm.get_pmu_info(pmu, &info) != 0 || !info.is_present || info.type != CORE_PMU)
            continue;
        for (int event = info.first_event; event != -1; event = pfm.get_event_next(event))
            if (!list_event(event, visit, context))
                return;
    }
}
