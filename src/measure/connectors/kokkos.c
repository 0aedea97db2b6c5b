/* A Kokkos tool. Kokkos looks up each of these functions by name. */
#include <stdio.h>
#include <string.h>

#include "measure/connectors/connector.h"

#define ALLOCATED "kokkos_bytes_allocated"
#define FREED "kokkos_bytes_freed"
#define COPIED "bytes_copied"
#define MOST_SECTIONS 4096
#define NAME_SIZE 512

struct space {
    char name[64];
};

/* A region that is made once, and then started and stopped in any order with others. */
static struct section {
    atomic_bool is_taken;
    _Atomic uint64_t handle;
    char name[128];
} sections[MOST_SECTIONS];

PI_EXPORT void kokkosp_init_library(int order, uint64_t version, uint32_t device_count,
                                    void *devices)
{
    (void)order, (void)version, (void)device_count, (void)devices;
    pi_counter_describe(ALLOCATED, "B", "Memory that Kokkos allocated, in any space");
    pi_counter_describe(FREED, "B", "Memory that Kokkos freed, in any space");
    pi_counter_describe(COPIED, "B", "Data copied by Kokkos::deep_copy");
}

/* Without fences a kernel on a GPU has only its launch timed. The flag is the first member. */
PI_EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *requires_fences)
{
    (void)count;
    *requires_fences = strcmp(pi_setting_get("KOKKOS_FENCE"), "1") == 0;
}

static void begin(const char *what, const char *label)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "Kokkos::%s %s", what, label ? label : "");
    pi_region_begin(name);
}

#define KERNEL(kind)                                                                               \
    PI_EXPORT void kokkosp_begin_##kind(const char *label, uint32_t device, uint64_t *id)          \
    {                                                                                              \
        (void)device;                                                                              \
        *id = 0;                                                                                   \
        begin(#kind, label);                                                                       \
    }                                                                                              \
    PI_EXPORT void kokkosp_end_##kind(uint64_t id)                                                 \
    {                                                                                              \
        (void)id;                                                                                  \
        pi_region_end(NULL);                                                                       \
    }
KERNEL(parallel_for)
KERNEL(parallel_reduce)
KERNEL(parallel_scan)

/* The fences that Kokkos makes for a tool's sake are not the program's. */
PI_EXPORT void kokkosp_begin_fence(const char *label, uint32_t device, uint64_t *is_measured)
{
    (void)device;
    *is_measured = !label || !strstr(label, "Profile Tool Fence");
    if (*is_measured)
        begin("fence", label);
}

PI_EXPORT void kokkosp_end_fence(uint64_t is_measured)
{
    if (is_measured)
        pi_region_end(NULL);
}

PI_EXPORT void kokkosp_push_profile_region(const char *name)
{
    pi_region_begin(name);
}

PI_EXPORT void kokkosp_pop_profile_region(void)
{
    pi_region_end(NULL);
}

PI_EXPORT void kokkosp_begin_deep_copy(struct space to, const char *to_label, const void *to_data,
                                       struct space from, const char *from_label,
                                       const void *from_data, uint64_t size)
{
    (void)to_data, (void)from_data;
    char label[NAME_SIZE - 32];
    snprintf(label, sizeof label, "%.128s (%.64s) to %.128s (%.64s)", from_label, from.name,
             to_label, to.name);
    begin("deep_copy", label);
    pi_counter_add(COPIED, (double)size);
}

PI_EXPORT void kokkosp_end_deep_copy(void)
{
    pi_region_end(NULL);
}

PI_EXPORT void kokkosp_allocate_data(struct space space, const char *label, const void *data,
                                     uint64_t size)
{
    (void)space, (void)label, (void)data;
    pi_counter_add(ALLOCATED, (double)size);
}

PI_EXPORT void kokkosp_deallocate_data(struct space space, const char *label, const void *data,
                                       uint64_t size)
{
    (void)space, (void)label, (void)data;
    pi_counter_add(FREED, (double)size);
}

PI_EXPORT void kokkosp_create_profile_section(const char *name, uint32_t *id)
{
    for (*id = 0; *id < MOST_SECTIONS; ++*id) {
        if (!atomic_exchange(&sections[*id].is_taken, true)) {
            snprintf(sections[*id].name, sizeof sections[*id].name, "%s", name);
            return;
        }
    }
    pi_measure_warn("Kokkos has more than 4096 sections at once; the others are not measured");
}

PI_EXPORT void kokkosp_start_profile_section(uint32_t id)
{
    if (id < MOST_SECTIONS)
        pi_region_stop(atomic_exchange(&sections[id].handle, pi_region_start(sections[id].name)));
}

PI_EXPORT void kokkosp_stop_profile_section(uint32_t id)
{
    if (id < MOST_SECTIONS)
        pi_region_stop(atomic_exchange(&sections[id].handle, 0));
}

PI_EXPORT void kokkosp_destroy_profile_section(uint32_t id)
{
    kokkosp_stop_profile_section(id);
    if (id < MOST_SECTIONS)
        sections[id].is_taken = false;
}
