/* Where the scanner puts the arguments of PyTorch's events. */
#ifndef PI_READERS_KINETO_SLOTS_H
#define PI_READERS_KINETO_SLOTS_H

#include "readers/traces/chrome_event.h"

enum pi_kineto_slot {
    CORRELATION = PI_CHROME_SLOTS,
    DEVICE,
    STREAM,
    EXTERNAL_ID,
    PYTHON_ID,
    SEQUENCE,
    SHAPE,
    CALL_STACK,
    TYPES,
    ARGUMENTS,
    BYTES,
    GRID,
    KERNEL_NAME,
    ADDRESS,
    ALLOCATED,
    RESERVED,
    DEVICE_TYPE,
    COLLECTIVE,
    ELEMENTS_IN,
    ELEMENTS_OUT,
    GROUP_NAME,
    GROUP_SIZE,
    PEER,
    /* No event has these together with the slots that they share. */
    ELEMENT_TYPE = ADDRESS,
    GROUP_RANKS = ALLOCATED,
    SITE = RESERVED,
};

#endif
