/* elfutils' libdw, which is opened at run time. Without it a sample has only its innermost frame.
 */
#ifndef PI_SAMPLING_LIBDW_H
#define PI_SAMPLING_LIBDW_H

#include "record/sampling/module.h"

/* NULL if it is loaded; otherwise why not. */
const char *pi_load_libdw(void);

/* A file's unwinding tables, and its source lines if `wants_lines`. Takes the descriptor. NULL if
 * libdw is missing, or cannot read it. */
struct pi_debug_info *pi_debug_info_open(const char *path, int descriptor, bool wants_lines);
void pi_debug_info_close(struct pi_debug_info *info);

/* Leaves the rule alone where the tables have none. */
void pi_find_unwind_rule(struct pi_debug_info *info, uint64_t address, struct pi_unwind_rule *rule);

/* The texts live as long as the info. */
struct pi_source_line {
    const char *file;
    const char *function; /* Mangled, if it is C++; or NULL. */
    int line;
};

/* The function at an address, after those that were inlined into it. Returns how many. */
size_t pi_find_source_lines(struct pi_debug_info *info, uint64_t address,
                            struct pi_source_line *lines, size_t most);

#ifdef PI_HAVE_LIBDW

#include <dwarf.h>
#include <elfutils/libdwfl.h>

// clang-format off
#define PI_LIBDW_FUNCTIONS(X)                                                                      \
    X(dwfl_begin) X(dwfl_end) X(dwfl_report_elf) X(dwfl_report_end)                                \
    X(dwfl_standard_find_debuginfo) X(dwfl_module_eh_cfi) X(dwfl_module_dwarf_cfi)                 \
    X(dwfl_module_nextcu) X(dwfl_module_addrdie) X(dwarf_cfi_addrframe) X(dwarf_frame_info)        \
    X(dwarf_frame_cfa) X(dwarf_frame_register) X(dwarf_haspc) X(dwarf_getsrc_die) X(dwarf_lineno)  \
    X(dwarf_linesrc) X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_attr_integrate)        \
    X(dwarf_formstring) X(dwarf_formudata) X(dwarf_getsrcfiles) X(dwarf_filesrc)
// clang-format on

#define PI_LIBDW_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
extern struct pi_libdw {
    PI_LIBDW_FUNCTIONS(PI_LIBDW_POINTER)
} pi_libdw;

struct pi_debug_info {
    Dwfl_Callbacks callbacks;
    Dwfl *session;
    Dwfl_Module *module;
    bool has_lines;
};

#endif

#endif
