/* Follows commands from their call until the device has finished them. */
#ifndef PI_RECORD_OPENCL_COMMANDS_H
#define PI_RECORD_OPENCL_COMMANDS_H

#include "record/opencl/api.h"
#include "record/sink.h"

struct pi_cl_command {
    struct pi_sink_activity activity; /* All but its times and place. */
    cl_command_queue queue;
    cl_event event; /* A reference of our own. */
    int64_t call_start;
    int64_t call_end;
    bool is_awaited; /* It had ended when the call returned. */
};

/* The first queue attaches the collector. An address may be used again. */
void pi_cl_add_queue(cl_command_queue queue, cl_device_id device, bool is_out_of_order);

/* Takes over the reference to its event. */
void pi_cl_follow(const struct pi_cl_command *command);

#endif
