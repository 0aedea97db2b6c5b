/* Pointing each loaded file's references to the named functions at our stubs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "measure/connectors/function/function.h"

#ifdef __x86_64__
#include <cpuid.h>
enum {
    CALL_SLOT = R_X86_64_JUMP_SLOT,
    ADDRESS_SLOT = R_X86_64_GLOB_DAT,
    POINTER = R_X86_64_64
};
#define HAS_OWN_CONVENTION(symbol) false
#else
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    ADDRESS_SLOT = R_AARCH64_GLOB_DAT
};
enum {
    POINTER = R_AARCH64_ABS64
};
/* STO_AARCH64_VARIANT_PCS: vector functions, which keep more registers than we save. */
#define HAS_OWN_CONVENTION(symbol) ((symbol)->st_other & 0x80)
#endif

/* They return twice, switch stacks, or ask who called them. */
#define UNSAFE                                                                                     \
    "setjmp$|vfork$|^clone$|^__clone$|^getcontext$|^swapcontext$|^dlopen$|^dlmopen$|^dlsym$|"      \
    "^dlvsym$|^dl_iterate_phdr$|^_Unwind_|^__tls_get_addr$|mcount$|^__fentry__$|^__gmon_start__$"
#define MOST_WISHES 256

// NOLINTBEGIN(performance-no-int-to-ptr)

struct pi_target pi_targets[PI_STUB_COUNT];

/* All these are used under the loader's lock. */
static size_t target_count;
static struct wish {
    const char *text; /* A symbol, or its beginning and a star. */
    size_t length;    /* To compare. */
    bool is_found;
} wishes[MOST_WISHES];
static size_t wish_count;
static struct dl_phdr_info program;

static void warn(const char *symbol, const char *reason)
{
    char message[768];
    snprintf(message, sizeof message, "the function %.256s is not measured: %s", symbol, reason);
    pi_measure_warn(message);
}

static bool is_wished(const char *symbol)
{
    bool is_any = false;
    for (struct wish *wish = wishes; wish < wishes + wish_count; wish++)
        if (strncmp(symbol, wish->text, wish->length) == 0)
            is_any = wish->is_found = true;
    return is_any;
}

/* Leaves the page as protected as it was. */
static bool write_word(const struct dl_phdr_info *object, void *place, uintptr_t value)
{
    const ElfW(Phdr) *segment = pi_segment_at(object, (uintptr_t)place);
    if (!segment)
        return false;
    uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)place & -page_size;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    for (segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && page >= (start & -page_size) &&
            page < ((start + segment->p_memsz) & -page_size))
            protection = PROT_READ;
    }
    bool is_locked = !(protection & PROT_WRITE);
    if (is_locked && mprotect((void *)page, page_size, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n((uintptr_t *)place, value, __ATOMIC_RELEASE);
    if (is_locked)
        mprotect((void *)page, page_size, protection);
    return true;
}

/* Slots with the same address share a stub, so that pointers to the function still compare equal.
 */
static struct pi_target *find_target(const char *symbol, uintptr_t address, const void *lazy_slot)
{
    for (struct pi_target *target = pi_targets; target < pi_targets + target_count; target++)
        if (target->lazy_slot == lazy_slot && (lazy_slot || target->address == address) &&
            strcmp(target->symbol, symbol) == 0)
            return target;
    return NULL;
}

static struct pi_target *add_target(const char *symbol, const void *lazy_slot)
{
    struct pi_target *target = &pi_targets[target_count];
    if (target_count == PI_STUB_COUNT || !(target->symbol = strdup(symbol))) {
        pi_measure_warn("some named functions are not measured: there is room for 4096");
        return NULL;
    }
    target->lazy_slot = lazy_slot;
    target_count++;
    return target;
}

static void redirect(const struct dl_phdr_info *object, Elf64_Rela *relocation, const char *symbol)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    uintptr_t *slot = (uintptr_t *)(object->dlpi_addr + relocation->r_offset);
    if (!pi_segment_at(object, (uintptr_t)slot) || (uintptr_t)slot % sizeof *slot)
        return;
    uintptr_t address = *slot;
    /* The program takes the address of its own code with no slot, and the two must stay equal. */
    if (!address || address - (uintptr_t)pi_stubs < PI_STUB_COUNT * PI_STUB_SIZE ||
        (type != CALL_SLOT && pi_segment_at(&program, address)))
        return;
    const void *lazy_slot = type == CALL_SLOT && pi_segment_at(object, address) ? slot : NULL;
    struct pi_target *target = find_target(symbol, address, lazy_slot);
    /* A pointer among the data may have been set to something else since it was loaded. */
    if (!target && (type == POINTER || !(target = add_target(symbol, lazy_slot))))
        return;
    target->address = address;
    /* The loader binds a lazy slot at its first call. Have it write to us, and leave the slot. */
    if ((lazy_slot && !write_word(object, &relocation->r_offset,
                                  (uintptr_t)&target->address - object->dlpi_addr)) ||
        !write_word(object, slot, (uintptr_t)(pi_stubs + (target - pi_targets) * PI_STUB_SIZE)))
        warn(symbol, "the system does not let its callers' tables be changed");
}

/* 0 if the file has none. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, int64_t tag)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the base to it, unless the table is read-only. */
static void *dynamic_table(const struct dl_phdr_info *object, int64_t tag)
{
    uintptr_t value = dynamic_value(object, tag);
    return (void *)(value && value < object->dlpi_addr ? value + object->dlpi_addr : value);
}

static void redirect_all(const struct dl_phdr_info *object, unsigned type)
{
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    Elf64_Rela *table = dynamic_table(object, type == CALL_SLOT ? DT_JMPREL : DT_RELA);
    size_t size = dynamic_value(object, type == CALL_SLOT ? DT_PLTRELSZ : DT_RELASZ);
    for (size_t i = 0; symbols && names && table && i < size / sizeof *table; i++) {
        if (ELF64_R_TYPE(table[i].r_info) != type || table[i].r_addend)
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        const char *name = names + symbol->st_name;
        int kind = ELF64_ST_TYPE(symbol->st_info);
        if ((type != CALL_SLOT && kind != STT_FUNC && kind != STT_GNU_IFUNC) || !is_wished(name))
            continue;
        if (pi_matches(name, UNSAFE) || HAS_OWN_CONVENTION(symbol))
            warn(name, "it would not work through a wrapper");
        else
            redirect(object, &table[i], name);
    }
}

// NOLINTEND(performance-no-int-to-ptr)

/* The loader appends to its list, so what was seen is skipped until something is unloaded. */
static int visit(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    static unsigned long long unloads;
    static size_t seen;
    size_t index = (*(size_t *)data)++;
    if (index == 0) {
        program = *object;
        seen = unloads == object->dlpi_subs ? seen : 0;
        unloads = object->dlpi_subs;
    }
    if (index < seen)
        return 0;
    seen++;
    const char *file = basename(object->dlpi_name);
    if (!pi_matches(file, "^libprofileinsight-measure|^libprofileinsight-record|"
                          "^libprofileinsight-connector|^ld-linux")) {
        redirect_all(object, CALL_SLOT);
        redirect_all(object, ADDRESS_SLOT);
        redirect_all(object, POINTER);
    }
    return 0;
}

/*
 * The start-up code of every library calls this, if it exists, before its constructors. That tells
 * us of dlopen() without wrapping it, which would change the folders that it searches.
 */
PI_EXPORT void __gmon_start__(void) // NOLINT(bugprone-reserved-identifier)
{
    if (wish_count == 0)
        return;
    int error_number = errno;
    bool has_entered = pi_measure_enter();
    size_t index = 0;
    dl_iterate_phdr(visit, &index);
    if (has_entered)
        pi_measure_leave();
    errno = error_number;
}

static bool can_save_registers(void)
{
#ifdef __x86_64__
    unsigned unused, features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    return features & bit_OSXSAVE;
#else
    return true;
#endif
}

__attribute__((constructor)) static void read_wishes(void)
{
    static char *list;
    if (strcmp(pi_setting_get("ENABLED"), "1") != 0 || !pi_measure_enter())
        return;
    list = strdup(pi_setting_get("FUNCTIONS"));
    pi_measure_leave();
    if (!list)
        return;
    char *rest;
    for (char *text = strtok_r(list, ", ", &rest); text; text = strtok_r(NULL, ", ", &rest)) {
        size_t length = strlen(text);
        if (!can_save_registers())
            warn(text, "this processor lacks XSAVE");
        else if (wish_count == MOST_WISHES)
            warn(text, "more than 256 are named");
        else
            wishes[wish_count++] =
                (struct wish){text, text[length - 1] == '*' ? length - 1 : length + 1, false};
    }
    __gmon_start__();
}

__attribute__((destructor)) static void tell_of_unknown_names(void)
{
    char reason[256];
    snprintf(reason, sizeof reason, "%.128s calls nothing of that name in a shared library",
             program_invocation_short_name);
    for (const struct wish *wish = wishes; wish < wishes + wish_count; wish++)
        if (!wish->is_found)
            warn(wish->text, reason);
}
