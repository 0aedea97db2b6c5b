/* From a snapshot of a thread to the frames of its stack. */
#ifndef PI_SAMPLING_UNWIND_H
#define PI_SAMPLING_UNWIND_H

#include "record/sampling/module.h"
#include "record/sampling/snapshot.h"

#define PI_DEEPEST_STACK 256

struct pi_code_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path;
    struct pi_module *module; /* NULL until it is needed. */
    uint64_t address;         /* The module's own, for `start`. */
};

/* Where a process has its code. Start from {modules, process}. */
struct pi_address_space {
    struct pi_modules *modules;
    int process; /* Or any thread of it that lives. */
    int64_t read_at;
    PI_VECTOR(struct pi_code_mapping) mappings; /* By address. */
    struct pi_arena paths;
};

void pi_address_space_deinit(struct pi_address_space *space);

/* Reads the process's map again. That of one that is gone stays as it was. */
void pi_read_address_space(struct pi_address_space *space);

/* The module with code at *address, which becomes the module's own; or NULL. */
struct pi_module *pi_module_at(struct pi_address_space *space, uint64_t *address);

/* Innermost first, in the modules' `frames`. Returns how many. */
size_t pi_unwind(struct pi_address_space *space, const struct pi_snapshot *snapshot,
                 uint32_t frames[PI_DEEPEST_STACK]);

#endif
