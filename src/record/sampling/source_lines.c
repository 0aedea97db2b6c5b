/* From an address to its source line, through the functions that were inlined there. */
#include "record/sampling/libdw.h"

#ifdef PI_HAVE_LIBDW

#define DEEPEST_SCOPE 64

/* The functions around an address, outermost first. */
struct nest {
    Dwarf_Addr address;
    Dwarf_Die functions[DEEPEST_SCOPE];
    size_t count;
};

/* Clang writes no index of its units. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = pi_libdw.dwfl_module_addrdie(module, address, bias);
    if (unit && pi_libdw.dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = pi_libdw.dwfl_module_nextcu(module, unit, bias));)
        if (pi_libdw.dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/* The body of a lambda or an OpenMP region lies within the entry of its function, but outside its
 * addresses. So a search that fails is repeated `everywhere`. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SCOPE deep
static bool descend(Dwarf_Die *scope, struct nest *nest, int depth, bool everywhere)
{
    Dwarf_Die die;
    if (depth == DEEPEST_SCOPE || pi_libdw.dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = pi_libdw.dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool has_code = is_function || tag == DW_TAG_lexical_block;
        if (has_code && pi_libdw.dwarf_haspc(&die, nest->address) > 0) {
            if (is_function)
                nest->functions[nest->count++] = die;
            descend(&die, nest, depth + 1, false);
            return true;
        }
        bool may_hold = everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (may_hold && descend(&die, nest, depth + 1, everywhere))
            return true;
    } while (pi_libdw.dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return pi_libdw.dwarf_formstring(pi_libdw.dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    pi_libdw.dwarf_formudata(pi_libdw.dwarf_attr_integrate(die, name, &attribute), &number);
    return number;
}

static const char *name_of(Dwarf_Die *function)
{
    const char *linked = text_of(function, DW_AT_linkage_name);
    return linked && linked[0] == '_' && linked[1] == 'Z' ? linked : text_of(function, DW_AT_name);
}

size_t pi_find_source_lines(struct pi_debug_info *info, uint64_t address,
                            struct pi_source_line *lines, size_t most)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = info && info->has_lines ? find_unit(info->module, address, &bias) : NULL;
    Dwarf_Line *row = unit ? pi_libdw.dwarf_getsrc_die(unit, address - bias) : NULL;
    Dwarf_Files *files;
    if (!row || pi_libdw.dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return 0;
    struct pi_source_line at = {.file = pi_libdw.dwarf_linesrc(row, NULL, NULL)};
    pi_libdw.dwarf_lineno(row, &at.line);
    struct nest nest = {.address = address - bias};
    if (!descend(unit, &nest, 0, false))
        descend(unit, &nest, 0, true);
    size_t count = 0;
    do {
        Dwarf_Die *function = nest.count > 0 ? &nest.functions[--nest.count] : NULL;
        at.function = function ? name_of(function) : NULL;
        /* Where there are too many, the outer ones are the user's. */
        if (at.file && nest.count < most)
            lines[count++] = at;
        if (nest.count > 0)
            at = (struct pi_source_line){
                pi_libdw.dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL),
                .line = (int)number_of(function, DW_AT_call_line)};
    } while (nest.count > 0);
    return count;
}

#else

size_t pi_find_source_lines(struct pi_debug_info *info, uint64_t address,
                            struct pi_source_line *lines, size_t most)
{
    (void)info, (void)address, (void)lines, (void)most;
    return 0;
}

#endif
