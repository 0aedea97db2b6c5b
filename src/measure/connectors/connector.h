/* What the connectors share. Each library has its own copy. */
#ifndef PI_MEASURE_CONNECTORS_CONNECTOR_H
#define PI_MEASURE_CONNECTORS_CONNECTOR_H

#include <link.h>
#include <stdatomic.h>

#include <profileinsight/measure.h>

#include "base/common.h"

#define PI_EXPORT __attribute__((visibility("default")))
/* Reached without a call that could allocate. Keep these to a word or two. */
#define PI_PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/*
 * The function of that name which ours hides, or NULL. It is found in a library that was loaded
 * privately too, as Python's modules are, looking first from `caller`, an address in the caller.
 */
void *pi_find_hidden_function(const char *name, const void *caller);

static inline void *pi_hidden_function(_Atomic(void *) *cache, const char *name, const void *caller)
{
    void *function = atomic_load_explicit(cache, memory_order_acquire);
    if (PI_UNLIKELY(!function))
        *cache = function = pi_find_hidden_function(name, caller);
    return function;
}

/* The loaded segment that holds the address, or NULL. */
const ElfW(Phdr) * pi_segment_at(const struct dl_phdr_info *object, uintptr_t address);

/* A place in the program's code. It lives for good. */
struct pi_site {
    _Atomic uintptr_t key;
    _Atomic(const char *) name;
    /* For throttling. */
    _Atomic uint64_t calls;
    _Atomic int64_t ns;
    atomic_bool is_throttled;
};

/*
 * Named "function" or "function+0x1c" from the file's symbols, or else "file+0x1a2b", after `label`
 * if that is not NULL. `label_number`, below 256, tells labels apart. NULL if there is no room.
 */
struct pi_site *pi_site_at(const void *address, const char *label, unsigned label_number);

/* A region that a connector has open in this thread. */
struct pi_frame {
    const void *key;
    const char *name; /* Static. NULL for a frame with no region. */
    int64_t start_ns;
};

/* Begins the region. Past the limit of depth it is counted but has no frame, and this is NULL. */
struct pi_frame *pi_frame_push(const void *key, const char *name);
/* The innermost with that key; with NULL, the innermost of all. Or NULL. */
struct pi_frame *pi_frame_find(const void *key);
/* Ends the innermost with that key, if there is one, and all inside it. */
void pi_frame_pop(const void *key);

#endif
