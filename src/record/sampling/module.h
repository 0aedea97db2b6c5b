/*
 * The programs and libraries of a job, each read once for all of its processes. Addresses here are
 * a file's own. A frame is the text "FILE(LINE): FUNCTION". Without a line it has the module's name
 * and line 0, and that name stands in square brackets where the code is not the user's.
 */
#ifndef PI_SAMPLING_MODULE_H
#define PI_SAMPLING_MODULE_H

#include "base/intern.h"
#include "base/keys.h"
#include "record/sampling/elf_file.h"

#ifdef __aarch64__
#define PI_DWARF_FRAME_POINTER 29
#define PI_DWARF_STACK_POINTER 31
#else
#define PI_DWARF_FRAME_POINTER 6
#define PI_DWARF_STACK_POINTER 7
#endif

enum pi_recipe_base {
    PI_BASE_UNKNOWN,
    PI_BASE_NONE, /* As the return address of a thread's first function. */
    PI_BASE_UNCHANGED,
    PI_BASE_STACK_POINTER,
    PI_BASE_FRAME_POINTER,
    PI_BASE_FRAME,
};

/* How to get a value of the caller's: the base plus the offset, or what memory holds there. */
struct pi_recipe {
    uint8_t base;
    bool is_loaded;
    int32_t offset;
};

struct pi_unwind_rule {
    struct pi_recipe frame; /* The caller's stack pointer. */
    struct pi_recipe return_address;
    struct pi_recipe frame_pointer;
    bool is_signal_frame;
};

#define PI_MOST_INLINED 8

/* What is known of one address. */
struct pi_location {
    struct pi_unwind_rule rule;
    uint64_t function_start; /* Or 0. */
    bool starts_threads;     /* It is of the code that runs before main(), or a thread's own. */
    uint8_t frame_count;     /* 0 until pi_name_location(). */
    uint32_t frames[PI_MOST_INLINED]; /* Innermost first, in the modules' `frames`. */
};

struct pi_module {
    const char *name; /* Without its folder. */
    bool is_users;
    struct pi_elf_file file;
    struct pi_debug_info *debug_info; /* Or NULL. */
    struct pi_keys addresses;
    PI_VECTOR(struct pi_location) locations;
};

struct pi_modules {
    struct pi_strings frames;
    struct pi_keys files;
    PI_VECTOR(struct pi_module *) list;
    struct pi_arena arena;
};

bool pi_modules_init(struct pi_modules *modules);
void pi_modules_deinit(struct pi_modules *modules);

/* `path` is as /proc/PID/maps has it, and `process` is 0 if it is gone. NULL if memory runs out. */
struct pi_module *pi_find_module(struct pi_modules *modules, int process, const char *path);

/* Valid until the module is next used. NULL if memory runs out. */
struct pi_location *pi_locate(struct pi_module *module, uint64_t address);
/* The same, with its frames. */
const struct pi_location *pi_name_location(struct pi_modules *modules, struct pi_module *module,
                                           uint64_t address);

#endif
