/* Loading libdw, and reducing its unwinding tables to the three registers that a walk needs. */
#include "record/sampling/libdw.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/library.h"

#ifdef PI_HAVE_LIBDW

struct pi_libdw pi_libdw;
static bool is_loaded;

const char *pi_load_libdw(void)
{
#define SYMBOL(name) {#name, offsetof(struct pi_libdw, name)},
    static const struct pi_symbol symbols[] = {PI_LIBDW_FUNCTIONS(SYMBOL)};
    void *library = is_loaded ? NULL : dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library)
        is_loaded = pi_bind_symbols(library, symbols, PI_COUNT(symbols), &pi_libdw) == 0;
    return is_loaded ? NULL : "libdw.so.1 is missing: install libdw1 or elfutils-libs";
}

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *path, const char *link, GElf_Word sum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)sum;
    *found = NULL;
    return -1;
}

struct pi_debug_info *pi_debug_info_open(const char *path, int descriptor, bool wants_lines)
{
    struct pi_debug_info *info = is_loaded ? calloc(1, sizeof *info) : NULL;
    if (info) {
        info->has_lines = wants_lines;
        info->callbacks.find_debuginfo =
            wants_lines ? pi_libdw.dwfl_standard_find_debuginfo : find_nothing;
        info->session = pi_libdw.dwfl_begin(&info->callbacks);
    }
    /* Placed so that its addresses are the file's own. */
    if (info && info->session)
        info->module = pi_libdw.dwfl_report_elf(info->session, path, path, descriptor, 0, true);
    if (info && info->module) {
        pi_libdw.dwfl_report_end(info->session, NULL, NULL);
        return info;
    }
    close(descriptor);
    pi_debug_info_close(info);
    return NULL;
}

void pi_debug_info_close(struct pi_debug_info *info)
{
    if (info && info->session)
        pi_libdw.dwfl_end(info->session);
    free(info);
}

static struct pi_recipe from_register(uint64_t number, uint64_t offset)
{
    enum pi_recipe_base base = number == PI_DWARF_STACK_POINTER   ? PI_BASE_STACK_POINTER
                               : number == PI_DWARF_FRAME_POINTER ? PI_BASE_FRAME_POINTER
                                                                  : PI_BASE_UNKNOWN;
    return (struct pi_recipe){.base = (uint8_t)base, .offset = (int32_t)offset};
}

/* Compilers and signal frames use no other expressions than these. */
static struct pi_recipe reduce(const Dwarf_Op *operations, size_t count, bool is_address)
{
    struct pi_recipe recipe = {0};
    for (const Dwarf_Op *op = operations; op < operations + count; op++) {
        if (recipe.is_loaded)
            return (struct pi_recipe){0};
        if (op->atom == DW_OP_call_frame_cfa)
            recipe = (struct pi_recipe){.base = PI_BASE_FRAME};
        else if (op->atom == DW_OP_bregx)
            recipe = from_register(op->number, op->number2);
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            recipe = from_register(op->atom - DW_OP_breg0, op->number);
        else if (op->atom == DW_OP_plus_uconst)
            recipe.offset = (int32_t)((uint32_t)recipe.offset + (uint32_t)op->number);
        else if (op->atom == DW_OP_deref && !is_address)
            recipe.is_loaded = true;
        else if (op->atom == DW_OP_stack_value)
            is_address = false;
        else
            return (struct pi_recipe){0};
    }
    recipe.is_loaded |= is_address;
    return recipe;
}

static struct pi_recipe recipe_of_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (pi_libdw.dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return (struct pi_recipe){0};
    if (count == 0)
        return (struct pi_recipe){.base = operations ? PI_BASE_NONE : PI_BASE_UNCHANGED};
    return reduce(operations, count, true);
}

static Dwarf_Frame *find_frame(struct pi_debug_info *info, uint64_t address)
{
    Dwarf_Addr bias;
    Dwarf_Frame *frame;
    Dwarf_CFI *tables = pi_libdw.dwfl_module_eh_cfi(info->module, &bias);
    if (tables && pi_libdw.dwarf_cfi_addrframe(tables, address - bias, &frame) == 0)
        return frame;
    tables = info->has_lines ? pi_libdw.dwfl_module_dwarf_cfi(info->module, &bias) : NULL;
    return tables && pi_libdw.dwarf_cfi_addrframe(tables, address - bias, &frame) == 0 ? frame
                                                                                       : NULL;
}

void pi_find_unwind_rule(struct pi_debug_info *info, uint64_t address, struct pi_unwind_rule *rule)
{
    Dwarf_Frame *frame = info ? find_frame(info, address) : NULL;
    Dwarf_Op *operations;
    size_t count;
    int return_register =
        frame ? pi_libdw.dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame) : -1;
    if (return_register >= 0 && pi_libdw.dwarf_frame_cfa(frame, &operations, &count) == 0) {
        rule->frame = reduce(operations, count, false);
        rule->return_address = recipe_of_register(frame, return_register);
        rule->frame_pointer = recipe_of_register(frame, PI_DWARF_FRAME_POINTER);
    }
    free(frame);
}

#else

const char *pi_load_libdw(void)
{
    return "this program was built without the headers of libdw. Install them (on Debian, "
           "libdw-dev), and build again";
}

struct pi_debug_info *pi_debug_info_open(const char *path, int descriptor, bool wants_lines)
{
    (void)path, (void)wants_lines;
    close(descriptor);
    return NULL;
}

void pi_debug_info_close(struct pi_debug_info *info)
{
    (void)info;
}

void pi_find_unwind_rule(struct pi_debug_info *info, uint64_t address, struct pi_unwind_rule *rule)
{
    (void)info, (void)address, (void)rule;
}

#endif
