/* What the trampoline calls, before and after the function. */
#include <errno.h>
#include <stdlib.h>

#include "base/demangle.h"
#include "base/hash.h"
#include "measure/connectors/function/function.h"

#define CALL_COUNT 16384
#define MOST_PROBES 1024

/*
 * Shared by all threads, since a coroutine may move to another in mid-call. One that longjmp()
 * leaves stays taken, as nothing tells it from one of those.
 */
static struct pi_call calls[CALL_COUNT];
static PI_PER_THREAD struct _Unwind_Exception *passing_exception;

static struct pi_call *take_call(void)
{
    size_t first = pi_hash_pair((uintptr_t)&passing_exception, 0);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        struct pi_call *call = &calls[(first + probe) % CALL_COUNT];
        if (!atomic_load_explicit(&call->is_taken, memory_order_relaxed) &&
            !atomic_exchange_explicit(&call->is_taken, true, memory_order_acquire))
            return call;
    }
    pi_measure_warn("some calls of the named functions are not measured: over 1024 have begun and "
                    "not returned");
    return NULL;
}

static const char *name_of(struct pi_target *target)
{
    if (!target->name) {
        const char *demangled = pi_demangle(target->symbol);
        target->name = demangled ? demangled : target->symbol;
    }
    return target->name;
}

struct pi_entry pi_call_begin(unsigned stub)
{
    struct pi_target *target = &pi_targets[stub];
    struct pi_call *call = NULL;
    if (pi_measure_is_on() && pi_measure_enter()) {
        int error_number = errno;
        if ((call = take_call()))
            call->name = name_of(target);
        pi_measure_leave();
        if (call)
            pi_region_begin_static(call->name);
        errno = error_number;
    }
    return (struct pi_entry){target->address, call};
}

void pi_call_end(struct pi_call *call)
{
    int error_number = errno;
    pi_region_end(call->name);
    atomic_store_explicit(&call->is_taken, false, memory_order_release);
    errno = error_number;
}

struct _Unwind_Exception *pi_call_abandon(struct pi_call *call)
{
    struct _Unwind_Exception *exception = passing_exception;
    pi_call_end(call);
    return exception;
}

/*
 * Catches nothing, but has the unwinder stop in the trampoline on its way out, as for a destructor.
 * The exception is not handed over by _Unwind_SetGR(), which fails under a program's static libgcc.
 */
_Unwind_Reason_Code pi_call_personality(int version, _Unwind_Action actions,
                                        _Unwind_Exception_Class kind,
                                        struct _Unwind_Exception *exception,
                                        struct _Unwind_Context *context)
{
    (void)version, (void)kind;
    if (!(actions & _UA_CLEANUP_PHASE) ||
        _Unwind_GetIP(context) != (uintptr_t)pi_trampoline_returned)
        return _URC_CONTINUE_UNWIND;
    passing_exception = exception;
    _Unwind_SetIP(context, (uintptr_t)pi_trampoline_unwinding);
    return _URC_INSTALL_CONTEXT;
}
