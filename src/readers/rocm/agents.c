#include "readers/rocm/agents.h"

#include <stdio.h>

#include "base/text.h"

void pi_rocm_name_agent(struct pi_builder *builder, struct pi_rocm_agent *agent,
                        const char *product, const char *architecture)
{
    if (architecture && *architecture)
        snprintf(agent->hardware.architecture, sizeof agent->hardware.architecture, "%s",
                 architecture);
    /* As PyTorch gives it: gfx942 is 94, gfx90a 90 and gfx1100 110. */
    const char *target = agent->hardware.architecture;
    size_t length = strcspn(target, ":");
    bool is_target = pi_starts_with(target, "gfx") && length <= 7 &&
                     strspn(target + 3, "0123456789") + 4 >= length;
    agent->device.generation = 0;
    for (size_t i = 3; is_target && i + 1 < length; i++)
        agent->device.generation = agent->device.generation * 10 + target[i] - '0';
    if (product && *product)
        agent->device.name = pi_add_name(builder, product);
    else if (!agent->device.name)
        agent->device.name = pi_add_name(builder, architecture);
}

uint32_t pi_rocm_bus(int64_t domain, int64_t location)
{
    bool is_known = domain >= 0 && domain < 1 << 20 && location > 0 && location < 1 << 16;
    return is_known ? (uint32_t)(domain * 256 + location / 256 + 1) : 0;
}

static int32_t count_at(struct pi_json_value object, const char *key)
{
    return pi_rocm_count(pi_json_whole_at(object, key, 0));
}

struct pi_rocm_agent pi_rocm_agent_of(struct pi_builder *builder, struct pi_json_value object)
{
    struct pi_rocm_agent agent = {
        .device = {.processors = count_at(object, "cu_count"),
                   .bus = pi_rocm_bus(pi_json_whole_at(object, "domain", -1),
                                      pi_json_whole_at(object, "location_id", 0))},
        .hardware = {.wave_size = count_at(object, "wave_front_size"),
                     .waves_per_unit = count_at(object, "max_waves_per_cu"),
                     .clock = count_at(object, "max_engine_clk_fcompute"),
                     .dies = count_at(object, "num_xcc")}};
    agent.hardware.compute_units = agent.device.processors;
    struct pi_json_value banks = pi_json_at(object, "mem_banks");
    for (struct pi_json_value bank; pi_json_next(&banks, NULL, &bank);)
        agent.device.memory =
            pi_max(agent.device.memory, pi_json_whole_at(bank, "size_in_bytes", 0));
    pi_json_buffer product = {0};
    pi_json_buffer architecture = {0};
    pi_rocm_name_agent(builder, &agent, pi_json_text(pi_json_at(object, "product_name"), &product),
                       pi_json_text(pi_json_at(object, "name"), &architecture));
    free(product.items);
    free(architecture.items);
    return agent;
}

bool pi_rocm_add_agent(struct pi_rocm_timeline *timeline, struct pi_rocm_agents *agents, int64_t id,
                       struct pi_rocm_agent agent)
{
    bool is_gpu = agent.device.id != PI_ROCM_NO_DEVICE;
    return PI_ROCM_PUSH(timeline, &agents->list, agent) &&
           pi_rocm_map(timeline, &agents->numbers, id, (uint32_t)agents->list.count - 1) &&
           pi_rocm_allocated(
               timeline, !is_gpu || pi_builder_describe_device(timeline->builder, agent.device));
}

void pi_rocm_agents_deinit(struct pi_rocm_agents *agents)
{
    pi_id_map_deinit(&agents->numbers);
    free(agents->list.items);
}

struct pi_rocm_agent pi_rocm_find_agent(const struct pi_rocm_agents *agents, int64_t id,
                                        int64_t number)
{
    uint32_t found = pi_mapped_id(&agents->numbers, id, PI_NONE);
    if (found != PI_NONE)
        return agents->list.items[found];
    return (struct pi_rocm_agent){.device.id = number < 0 ? PI_ROCM_NO_DEVICE
                                                          : (int32_t)(number % INT32_MAX)};
}

struct pi_amd_dispatch pi_rocm_dispatch_of(const int64_t grid[3], const int64_t group[3],
                                           int64_t registers, int64_t lds_bytes)
{
    return (struct pi_amd_dispatch){.work_items = (double)pi_grid_size(grid[0], grid[1], grid[2]),
                                    .group_size =
                                        (double)pi_grid_size(group[0], group[1], group[2]),
                                    .registers = pi_rocm_count(registers),
                                    .lds_bytes = pi_rocm_count(lds_bytes)};
}

bool pi_rocm_add_counters(struct pi_builder *builder, const struct pi_rocm_work *kernel,
                          const struct pi_metrics *metrics, const struct pi_amd_device *hardware,
                          struct pi_amd_dispatch dispatch)
{
    bool is_measured = false;
    for (size_t i = 0; i < PI_MOST_METRICS; i++)
        is_measured |= !isnan(metrics->values[i]);
    if (!is_measured)
        return !builder->failure;
    bool is_timed = kernel->start > 0 && kernel->end > kernel->start &&
                    kernel->end - kernel->start <= PI_LONGEST_PROFILE;
    dispatch.duration = is_timed ? kernel->end - kernel->start : 0;
    struct pi_counted_launch launch = pi_amd_launch(metrics, hardware, &dispatch);
    launch.name = kernel->name;
    launch.device = kernel->device == PI_ROCM_NO_DEVICE ? 0 : kernel->device;
    return pi_keep_failure(builder, pi_builder_add_counters(builder, &launch));
}
