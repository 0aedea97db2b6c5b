/* The processors that rocprofv3 lists. GPUs are known by their ordinal. */
#ifndef PI_READERS_ROCM_AGENTS_H
#define PI_READERS_ROCM_AGENTS_H

#include "base/json_members.h"
#include "readers/counters/amd.h"
#include "readers/rocm/timeline.h"

struct pi_rocm_agent {
    struct pi_profile_device device; /* Its id is PI_ROCM_NO_DEVICE for a CPU. */
    struct pi_amd_device hardware;
};

/* Starts zeroed. */
struct pi_rocm_agents {
    struct pi_id_map numbers;
    PI_VECTOR(struct pi_rocm_agent) list;
};

/* From the object that both the JSON and the database hold. The caller sets the device's id. */
struct pi_rocm_agent pi_rocm_agent_of(struct pi_builder *builder, struct pi_json_value object);

/* Either may be NULL or empty. */
void pi_rocm_name_agent(struct pi_builder *builder, struct pi_rocm_agent *agent,
                        const char *product, const char *architecture);

/* From the PCI domain, and the bus, device and function in one number. */
uint32_t pi_rocm_bus(int64_t domain, int64_t location);

/* 0 for what is not a count. */
static inline int32_t pi_rocm_count(int64_t value)
{
    return value > 0 && value < INT32_MAX ? (int32_t)value : 0;
}

bool pi_rocm_add_agent(struct pi_rocm_timeline *timeline, struct pi_rocm_agents *agents, int64_t id,
                       struct pi_rocm_agent agent);
void pi_rocm_agents_deinit(struct pi_rocm_agents *agents);

/* One that the file does not list is taken for a GPU, and known by `number`. */
struct pi_rocm_agent pi_rocm_find_agent(const struct pi_rocm_agents *agents, int64_t id,
                                        int64_t number);

/* Add a kernel's counters, unless none of them is known. */
bool pi_rocm_add_counters(struct pi_builder *builder, const struct pi_rocm_work *kernel,
                          const struct pi_metrics *metrics, const struct pi_amd_device *hardware,
                          struct pi_amd_dispatch dispatch);

/* With the sizes that a grid and its workgroups have, in work-items. */
struct pi_amd_dispatch pi_rocm_dispatch_of(const int64_t grid[3], const int64_t group[3],
                                           int64_t registers, int64_t lds_bytes);

#endif
