#include "readers/traces/recording_paths.h"

#include "base/text.h"

const char *pi_function_in(const char *frame)
{
    const char *colon = strstr(frame, "): ");
    return colon && colon[3] != '(' ? colon + 3 : NULL;
}

void pi_find_path(struct pi_builder *builder, const struct pi_stack_samples *samples,
                  uint32_t stack, struct pi_stack_path *path)
{
    const struct pi_stack_frame *stacks = samples->stacks.items;
    const char *system_call = NULL;
    for (; stacks[stack].caller &&
           pi_matches(pi_profile_text(builder->profile, stacks[stack].name), PI_C_LIBRARY);
         stack = stacks[stack].caller) {
        system_call = pi_function_in(pi_profile_text(builder->profile, stacks[stack].name));
        if (!system_call &&
            !pi_matches(pi_profile_text(builder->profile, stacks[stacks[stack].caller].name),
                        PI_C_LIBRARY))
            break;
    }
    path->count = 0;
    for (uint32_t at = stack; at; at = stacks[at].caller)
        path->count++;
    for (size_t i = path->count; i > 0; stack = stacks[stack].caller)
        path->names[--i] = stacks[stack].name;
    path->ends_in_system = system_call != NULL;
    if (system_call)
        path->names[path->count++] = pi_add_name(builder, system_call);
}

uint32_t pi_users_frame(const struct pi_builder *builder, const struct pi_stack_samples *samples,
                        uint32_t stack)
{
    const struct pi_stack_frame *stacks = samples->stacks.items;
    while (stack && *pi_profile_text(builder->profile, stacks[stack].name) == '[')
        stack = stacks[stack].caller;
    return stacks[stack].name;
}

bool pi_list_cpu_places(struct pi_builder *builder, const struct pi_stack_samples *samples)
{
    bool failed = false;
    pi_cpu_places *places = &builder->profile->cpu_places;
    struct pi_keys known = {.key_size = 2 * sizeof(uint32_t)};
    for (size_t i = 0; i < samples->list.count && !failed; i++) {
        if (samples->list.items[i].is_blocked)
            continue;
        struct pi_stack_path path;
        pi_find_path(builder, samples, samples->list.items[i].stack, &path);
        uint32_t call = path.ends_in_system ? path.names[--path.count] : 0;
        uint32_t user = pi_users_frame(builder, samples, samples->list.items[i].stack);
        const uint32_t key[] = {user ? user : path.names[path.count - 1], call};
        uint32_t place = pi_keys_add(&known, key);
        failed = place == PI_NONE || (place == places->count &&
                                      !PI_PUSH(places, (struct pi_cpu_place){key[0], call, 0}));
        if (!failed)
            places->items[place].ns += samples->period;
    }
    pi_keys_deinit(&known);
    return !failed;
}
