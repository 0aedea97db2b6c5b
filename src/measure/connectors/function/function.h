/*
 * Any function of a shared library, whatever its signature. slots.c points the callers' tables of
 * addresses at numbered stubs. A stub's trampoline saves the argument registers, tells calls.c, and
 * calls the function on the very stack that the caller made, so any arguments there stay in place.
 * Meanwhile the return address lives in a `struct pi_call`, to which a preserved register points.
 * The trampoline's unwind table says so, and thus exceptions and debuggers get past it.
 */
#ifndef PI_MEASURE_CONNECTORS_FUNCTION_FUNCTION_H
#define PI_MEASURE_CONNECTORS_FUNCTION_FUNCTION_H

#define PI_STUB_COUNT 4096
#define PI_STUB_SIZE 16

#ifndef __ASSEMBLER__
#include <unwind.h>

#include "measure/connectors/connector.h"

/* What the stub of the same number stands for. */
struct pi_target {
    _Atomic uintptr_t address; /* The loader writes here when it binds a lazy slot. */
    const char *symbol;
    _Atomic(const char *) name; /* For people; made at the first call. */
    const void *lazy_slot;      /* The one slot that uses it, or NULL if any may. */
};

extern struct pi_target pi_targets[PI_STUB_COUNT];

/* One call in progress. The trampoline fills the first two. */
struct pi_call {
    _Alignas(64) void *return_address;
    void *saved_register;
    const char *name;
    atomic_bool is_taken;
};

/* Returned in two registers. Without a call, the trampoline only jumps. */
struct pi_entry {
    uintptr_t address;
    struct pi_call *call;
};

/* For the trampoline. */
struct pi_entry pi_call_begin(unsigned stub);
void pi_call_end(struct pi_call *call);
struct _Unwind_Exception *pi_call_abandon(struct pi_call *call);
_Unwind_Reason_Code pi_call_personality(int version, _Unwind_Action actions,
                                        _Unwind_Exception_Class kind,
                                        struct _Unwind_Exception *exception,
                                        struct _Unwind_Context *context);

/* Places in its code. */
extern const char pi_stubs[], pi_trampoline_returned[], pi_trampoline_unwinding[];
#endif

#endif
