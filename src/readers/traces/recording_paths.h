/* What a sampled stack says of the place that a thread is in. */
#ifndef PI_READERS_RECORDING_PATHS_H
#define PI_READERS_RECORDING_PATHS_H

#include "readers/traces/recording.h"

#define PI_DEEPEST_PATH 1025
#define PI_C_LIBRARY "^[libc.so|^[libc-|^[libpthread|^[vdso|^[ld-"

/* Outermost first. The last may be a call into the system. */
struct pi_stack_path {
    uint32_t names[PI_DEEPEST_PATH];
    size_t count;
    bool ends_in_system;
};

/* NULL if the frame names none. */
const char *pi_function_in(const char *frame);

/* The C library's insides are left out: its entry point says all. */
void pi_find_path(struct pi_builder *builder, const struct pi_stack_samples *samples,
                  uint32_t stack, struct pi_stack_path *path);

/* The innermost that is the user's; or 0. */
uint32_t pi_users_frame(const struct pi_builder *builder, const struct pi_stack_samples *samples,
                        uint32_t stack);

/* Gives the profile the places of the running samples. False if memory runs out. */
bool pi_list_cpu_places(struct pi_builder *builder, const struct pi_stack_samples *samples);

#endif
