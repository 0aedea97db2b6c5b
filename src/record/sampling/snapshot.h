/* A thread at one moment: its registers, and the top of its stack. */
#ifndef PI_SAMPLING_SNAPSHOT_H
#define PI_SAMPLING_SNAPSHOT_H

#include "base/common.h"

/* Frames that lie further up are cut off. */
#define PI_STACK_BYTES (48 * PI_KIB)

/* Zero is unknown. */
struct pi_registers {
    uint64_t program_counter;
    uint64_t stack_pointer;
    uint64_t frame_pointer;
    uint64_t link; /* The return address, on processors that keep it in a register. */
};

struct pi_snapshot {
    int64_t time; /* By pi_steady_time(). */
    struct pi_registers registers;
    size_t stack_size;
    char stack[PI_STACK_BYTES]; /* From the stack pointer up. */
};

#endif
