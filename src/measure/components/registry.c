#include "measure/registry.h"

#include <string.h>

#include "base/text.h"
#include "measure/components/components.h"

static const struct pi_component *const families[] = {
    pi_cpu_components,    pi_memory_components, pi_transfer_components,
    pi_energy_components, pi_gpu_components,    pi_gpu_timer_components,
};

const struct pi_component *pi_builtin_component(size_t index)
{
    if (index-- == 0)
        return &pi_component_wall;
    for (size_t i = 0; i < PI_COUNT(families); i++)
        for (const struct pi_component *component = families[i]; component->name; component++)
            if (index-- == 0)
                return component;
    return NULL;
}

/* Where timemory has several names for one of ours. */
static const struct {
    const char *aliases;
    const char *name;
} second_aliases[] = {
    {"^monotonic_clock$|^monotonic_raw_clock$|^real_clock$", "wall"},
    {"^process_cpu_clock$", "cpu"},
    {"^process_cpu_util$", "cpu_use"},
    {"^memory_allocations$", "allocated"},
};

/* What timemory has as a component, and we in another form. */
static const struct {
    const char *names;
    const char *advice;
} other_forms[] = {
    {"^papi_", "name the counters themselves, as in PAPI_TOT_CYC,PAPI_TOT_INS"},
    {"^network_stats$", "choose network_received and network_sent"},
    {"^nvtx_marker$|^roctx_marker$|^tau_marker$|^likwid_marker$|^caliper|^vtune_|^craypat_|"
     "^gperftools_",
     "regions go to other tools through PROFILEINSIGHT_FORWARD"},
    {"^cupti_", "`profileinsight record` traces the GPU's kernels"},
    {"^cpu_roofline|^gpu_roofline", "`profileinsight roofline` places regions and kernels"},
    {"^data_tracker", "call pi_counter_add()"},
};

static double count_call(void *state, struct pi_component_reading *reading)
{
    (void)state;
    (void)reading;
    return 1;
}

/* Reports count calls anyway, so it is not listed. */
static const struct pi_component trip_count =
    PI_COMPONENT("trip_count", NULL, NULL, AMOUNT, "Calls", .stop = count_call);

const struct pi_component *pi_make_component(const char *name)
{
    const struct pi_component *component;
    for (size_t i = 0; i < PI_COUNT(second_aliases); i++)
        for (size_t n = 0; (component = pi_builtin_component(n)); n++)
            if (pi_matches(name, second_aliases[i].aliases) &&
                strcmp(component->name, second_aliases[i].name) == 0)
                return component;
    for (size_t i = 0; i < PI_COUNT(other_forms); i++)
        if (pi_matches(name, other_forms[i].names))
            return pi_make_unavailable(name, other_forms[i].advice);
    return strcmp(name, trip_count.name) == 0 ? &trip_count : pi_make_counter(name);
}
