/* The lists in rocprofv3's JSON that its records refer to. */
#include "base/secrets.h"
#include "readers/rocm/rocprofv3_json.h"

#define CPU_AGENT 1

/* "" when memory runs out, which stops the reading. */
static const char *text_of(struct pi_rocprofv3_run *run, struct pi_json_value value)
{
    const char *text = pi_json_text(value, &run->buffers[0]);
    pi_rocm_allocated(run->timeline, text);
    return text ? text : "";
}

void pi_rocprofv3_take_metadata(struct pi_rocprofv3_run *run, struct pi_json_value metadata)
{
    struct pi_profile *profile = run->timeline->builder->profile;
    profile->holds_secret |= pi_holds_secret(metadata.text, metadata.text + metadata.length);
    run->pid = pi_json_whole_at(metadata, "pid", 0);
    const char *host = text_of(run, pi_json_at(metadata, "node.hostname"));
    pi_name_host(run->timeline->builder, host);
}

bool pi_rocprofv3_index_agent(struct pi_rocprofv3_run *run, int64_t place,
                              struct pi_json_value element)
{
    struct pi_rocm_agent agent = {.device.id = PI_ROCM_NO_DEVICE};
    if (pi_json_whole_at(element, "type", 0) != CPU_AGENT) {
        agent = pi_rocm_agent_of(run->timeline->builder, element);
        agent.device.id = pi_rocm_count(pi_json_whole_at(
            element, "logical_node_type_id", pi_json_whole_at(element, "gpu_index", place)));
    }
    return pi_rocm_add_agent(run->timeline, &run->agents,
                             pi_json_whole_at(element, "id.handle", place), agent);
}

bool pi_rocprofv3_index_kernel(struct pi_rocprofv3_run *run, int64_t place,
                               struct pi_json_value element)
{
    int64_t id = place;
    uint32_t registers = 0;
    struct pi_json_value name = {0};
    struct pi_json_value symbol = {0};
    for (struct pi_json_value key, value; pi_json_next(&element, &key, &value);) {
        if (pi_json_equals(&key, "kernel_id"))
            id = pi_json_whole(value, place);
        else if (pi_json_equals(&key, "formatted_kernel_name"))
            name = value;
        else if (pi_json_equals(&key, "kernel_name"))
            symbol = value;
        else if (pi_json_equals(&key, "arch_vgpr_count") ||
                 pi_json_equals(&key, "accum_vgpr_count"))
            registers += (uint32_t)pi_rocm_count(pi_json_whole(value, 0));
    }
    return pi_rocm_keep_text(run->timeline, &run->kernels, id,
                             text_of(run, name.length > 0 ? name : symbol)) &&
           pi_rocm_map(run->timeline, &run->registers, id, registers);
}

bool pi_rocprofv3_index_kind(struct pi_rocprofv3_run *run, int64_t place,
                             struct pi_json_value element)
{
    bool goes_on = pi_rocm_map(run->timeline, &run->domains, place,
                               pi_rocm_domain_of(text_of(run, pi_json_at(element, "kind"))));
    struct pi_json_value names = pi_json_at(element, "operations");
    struct pi_json_value name;
    for (int64_t i = 0; goes_on && pi_json_next(&names, NULL, &name); i++)
        goes_on = pi_rocm_keep_text(run->timeline, &run->operations, pi_rocm_pair(place, i),
                                    text_of(run, name));
    return goes_on;
}

bool pi_rocprofv3_index_label(struct pi_rocprofv3_run *run, int64_t place,
                              struct pi_json_value element)
{
    (void)place;
    return pi_rocm_keep_text(run->timeline, &run->labels, pi_json_whole_at(element, "key", -1),
                             text_of(run, pi_json_at(element, "value")));
}

bool pi_rocprofv3_index_counter(struct pi_rocprofv3_run *run, int64_t place,
                                struct pi_json_value element)
{
    int metric = pi_amd_metric(text_of(run, pi_json_at(element, "name")));
    return metric < 0 ||
           pi_rocm_map(run->timeline, &run->metrics, pi_json_whole_at(element, "id.handle", place),
                       (uint32_t)metric);
}

void pi_rocprofv3_run_deinit(struct pi_rocprofv3_run *run)
{
    pi_rocm_agents_deinit(&run->agents);
    pi_rocm_texts_deinit(&run->kernels);
    pi_id_map_deinit(&run->registers);
    pi_id_map_deinit(&run->domains);
    pi_rocm_texts_deinit(&run->operations);
    pi_rocm_texts_deinit(&run->labels);
    pi_id_map_deinit(&run->metrics);
    for (size_t i = 0; i < PI_COUNT(run->buffers); i++)
        free(run->buffers[i].items);
}
