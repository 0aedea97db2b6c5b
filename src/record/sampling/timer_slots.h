/* Where perf_event is not allowed, the job's threads take their own snapshots, into this memory. */
#ifndef PI_SAMPLING_TIMER_SLOTS_H
#define PI_SAMPLING_TIMER_SLOTS_H

#include <stdatomic.h>

#include "record/sampling/snapshot.h"

/* The path by which a process opens it. */
#define PI_RECORD_TIMER "PROFILEINSIGHT_RECORD_TIMER"
#define PI_TIMER_LIBRARY "libprofileinsight-record-timer.so"
#define PI_TIMER_MARK UINT64_C(0x7069207469637431)
#define PI_TIMER_SLOT_COUNT 256

enum pi_slot_state {
    PI_SLOT_FREE,
    PI_SLOT_FILLING,
    PI_SLOT_FULL,
};

struct pi_timer_slots {
    uint64_t mark;
    int64_t period;
    atomic_bool is_wanted;
    _Atomic uint64_t lost;
    atomic_int states[PI_TIMER_SLOT_COUNT];
    struct pi_timer_slot {
        int32_t process;
        int32_t thread;
        struct pi_snapshot snapshot;
    } slots[PI_TIMER_SLOT_COUNT];
};

#endif
