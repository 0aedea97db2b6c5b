/* Names for addresses of code. It takes no lock, since its callers may hold any. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/hash.h"
#include "measure/connectors/connector.h"

#define SITE_COUNT 65536
#define MOST_PROBES 256

struct function {
    uintptr_t start, size;
    const char *name;
};

/* A file of the process, with its functions in the order of their addresses. */
struct file {
    struct file *next;
    uintptr_t base;
    char *path; /* "" for the program. */
    struct function *functions;
    size_t count;
};

const ElfW(Phdr) * pi_segment_at(const struct dl_phdr_info *object, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static int compare_starts(const void *a, const void *b)
{
    const struct function *first = a, *second = b;
    return first->start != second->start ? (first->start > second->start ? 1 : -1)
                                         : strcmp(second->name, first->name);
}

static bool is_within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

/* The full table has static functions too; a stripped file has only the dynamic one. */
static void list_functions(struct file *file, const char *image, size_t size)
{
    const Elf64_Ehdr *header = (const void *)image;
    if (size < sizeof *header || memcmp(image, ELFMAG, SELFMAG) != 0 || header->e_shoff % 8 ||
        !is_within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff), *table = NULL;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (!table || table->sh_link >= header->e_shnum || table->sh_offset % 8 ||
        !is_within(table->sh_offset, table->sh_size, size))
        return;
    const Elf64_Shdr *texts = &sections[table->sh_link];
    if (!texts->sh_size || !is_within(texts->sh_offset, texts->sh_size, size) ||
        image[texts->sh_offset + texts->sh_size - 1])
        return;

    const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
    size_t count = table->sh_size / sizeof *symbols;
    file->functions = malloc((count + 1) * sizeof *file->functions);
    if (!file->functions)
        return;
    const char *names = image + texts->sh_offset;
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < texts->sh_size)
            file->functions[file->count++] =
                (struct function){symbol->st_value, symbol->st_size, names + symbol->st_name};
    qsort(file->functions, file->count, sizeof *file->functions, compare_starts);
}

static void read_functions(struct file *file)
{
    int descriptor = open(*file->path ? file->path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (image == MAP_FAILED)
        return;
    /* It stays mapped for the names, of which few are ever read. */
    list_functions(file, image, size);
    madvise(image, size, MADV_DONTNEED);
}

struct search {
    uintptr_t address;
    uintptr_t base;
    const char *path; /* The loader's, which lasts while the code at the address is running. */
};

static int find_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    search->base = object->dlpi_addr;
    search->path = object->dlpi_name;
    return pi_segment_at(object, search->address) != NULL;
}

/* Two threads may both read a file, which only wastes its memory. */
static const struct file *file_at(uintptr_t address)
{
    static _Atomic(struct file *) files;
    struct search search = {.address = address};
    if (!dl_iterate_phdr(find_object, &search))
        return NULL;
    struct file *file;
    for (file = files; file; file = file->next)
        if (file->base == search.base && strcmp(file->path, search.path) == 0)
            return file;
    if (!(file = calloc(1, sizeof *file)) || !(file->path = strdup(search.path))) {
        free(file);
        return NULL;
    }
    file->base = search.base;
    read_functions(file);
    while (!atomic_compare_exchange_weak(&files, &file->next, file))
        continue;
    return file;
}

static const struct function *function_at(const struct file *file, uintptr_t offset)
{
    size_t low = 0, high = file->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->functions[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const struct function *function = low ? &file->functions[low - 1] : NULL;
    return function && offset - function->start <= function->size ? function : NULL;
}

/* To be freed. NULL if memory runs out. */
static char *make_name(uintptr_t address, const char *label)
{
    const struct file *file = file_at(address);
    uintptr_t offset = address - (file ? file->base : 0);
    const struct function *function = file ? function_at(file, offset) : NULL;
    char *demangled = function ? pi_demangle(function->name) : NULL;
    const char *place = "unknown";
    if (function) {
        place = demangled ? demangled : function->name;
        offset -= function->start;
    } else if (file) {
        place = *file->path ? basename(file->path) : program_invocation_short_name;
    }
    char distance[24] = "", *name;
    if (offset)
        snprintf(distance, sizeof distance, "+%#lx", (unsigned long)offset);
    if (asprintf(&name, "%s%s%s%s", label ? label : "", label ? " " : "", place, distance) < 0)
        name = NULL;
    free(demangled);
    return name;
}

static void name_site(struct pi_site *site, uintptr_t address, const char *label)
{
    int error_number = errno;
    bool has_entered = pi_measure_enter();
    char *name = make_name(address, label);
    const char *none = NULL;
    if (!atomic_compare_exchange_strong(&site->name, &none, name))
        free(name);
    if (has_entered) // NOLINT(clang-analyzer-unix.Malloc): the site has it.
        pi_measure_leave();
    errno = error_number;
}

struct pi_site *pi_site_at(const void *address, const char *label, unsigned label_number)
{
    static struct pi_site sites[SITE_COUNT];
    uintptr_t key = (uintptr_t)address ^ (uintptr_t)label_number << 56;
    size_t first = pi_hash_pair(key, 0);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        struct pi_site *site = &sites[(first + probe) % SITE_COUNT];
        uintptr_t found = atomic_load_explicit(&site->key, memory_order_relaxed);
        if (!found && atomic_compare_exchange_strong(&site->key, &found, key))
            found = key;
        if (found != key)
            continue;
        if (!site->name)
            name_site(site, (uintptr_t)address, label);
        return site->name ? site : NULL;
    }
    return NULL;
}
