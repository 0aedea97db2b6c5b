/* rocminfo's output, flattened to members such as "Agent3.MarketingName": "AMDInstinctMI210". */
#include "base/text.h"
#include "readers/rocm/agents.h"
#include "readers/rocm/legacy_json.h"

#define MOST_AGENTS 256

struct agent {
    struct pi_profile_device device;
    uint32_t architecture;
    bool is_gpu;
};

/* rocprof drops every space. These are the words that come before a model's number. */
static uint32_t add_product_name(struct pi_builder *builder, const char *text)
{
    static const char *const words[] = {"AMD", "Instinct", "Radeon", "AI", "PRO", "Pro", "RX"};
    char name[128];
    size_t length = 0;
    for (size_t i = 0; i < PI_COUNT(words); i++) {
        size_t size = strlen(words[i]);
        if (pi_starts_with(text, words[i]) && text[size]) {
            memcpy(name + length, text, size);
            length += size;
            name[length++] = ' ';
            text += size + (text[size] == ' ');
        }
    }
    size_t rest = strnlen(text, sizeof name - length);
    memcpy(name + length, text, rest);
    return pi_add_text(builder, name, length + rest);
}

static void take_property(struct pi_builder *builder, struct agent *agent, const char *property,
                          const char *value)
{
    int32_t number = pi_rocm_count(strtoll(value, NULL, 10));
    if (strcmp(property, ".DeviceType") == 0)
        agent->is_gpu = strcmp(value, "GPU") == 0;
    else if (strcmp(property, ".Node") == 0)
        agent->device.id = number;
    else if (strcmp(property, ".Name") == 0)
        agent->architecture = pi_add_name(builder, value);
    else if (strcmp(property, ".MarketingName") == 0)
        agent->device.name = add_product_name(builder, value);
    else if (strcmp(property, ".ComputeUnit") == 0)
        agent->device.processors = number;
    else if (pi_matches(property, ".Pool1.Size$") && pi_matches(value, "KB$"))
        agent->device.memory = number * (int64_t)PI_KIB;
}

bool pi_rocprof_describe_devices(struct pi_builder *builder, struct pi_json_value other_data)
{
    struct agent agents[MOST_AGENTS] = {0};
    pi_json_buffer buffers[2] = {0};
    bool succeeded = true;
    for (struct pi_json_value key, value; succeeded && pi_json_next(&other_data, &key, &value);) {
        const char *name = pi_json_text(key, &buffers[0]);
        const char *text = pi_json_text(value, &buffers[1]);
        succeeded = name && text;
        if (!succeeded || !pi_starts_with(name, "Agent"))
            continue;
        char *property;
        unsigned long number = strtoul(name + strlen("Agent"), &property, 10);
        if (number < MOST_AGENTS)
            take_property(builder, &agents[number], property, text);
    }
    for (size_t i = 0; succeeded && i < MOST_AGENTS; i++) {
        struct pi_profile_device device = agents[i].device;
        device.name = device.name ? device.name : agents[i].architecture;
        succeeded = !agents[i].is_gpu || pi_builder_describe_device(builder, device);
    }
    free(buffers[0].items);
    free(buffers[1].items);
    return succeeded;
}
