#include "cli/cli.h"

/* The first is the default. */
static const struct pi_command *const commands[] = {
    &pi_command_analyze,  &pi_command_whatif,    &pi_command_diff,  &pi_command_explain,
    &pi_command_kernels,  &pi_command_steps,     &pi_command_ranks, &pi_command_roofline,
    &pi_command_counters, &pi_command_memory,    &pi_command_tree,  &pi_command_export,
    &pi_command_query,    &pi_command_record,    &pi_command_time,  &pi_command_avail,
    &pi_command_gpu,      &pi_command_completion};

const struct pi_command *pi_command_at(size_t index)
{
    return index < PI_COUNT(commands) ? commands[index] : NULL;
}
