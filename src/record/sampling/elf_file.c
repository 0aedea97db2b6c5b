/* libdw searches a symbol table from end to end for each address, and may be missing. */
#include "record/sampling/elf_file.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"

/* NULL unless the whole table lies in the file. */
static const void *table_at(const struct pi_elf_file *file, uint64_t offset, uint64_t size,
                            size_t alignment)
{
    bool fits = offset <= file->size && size <= file->size - offset && offset % alignment == 0;
    return fits ? file->bytes + offset : NULL;
}

/* Of the names of one function, the last is taken: "read" rather than "__read". */
static int compare_aliases(const void *context, uint32_t a, uint32_t b)
{
    const struct pi_elf_file *file = context;
    const char *left = file->names + file->symbols[a].st_name;
    const char *right = file->names + file->symbols[b].st_name;
    int order = pi_compare((int64_t)strspn(right, "_"), (int64_t)strspn(left, "_"));
    order = order ? order : pi_compare((int64_t)strlen(right), (int64_t)strlen(left));
    return order ? order : strcmp(right, left);
}

static void index_functions(struct pi_elf_file *file, const Elf64_Shdr *table,
                            const Elf64_Shdr *names)
{
    size_t count = table->sh_size / sizeof(Elf64_Sym);
    file->symbols = table_at(file, table->sh_offset, table->sh_size, sizeof(uint64_t));
    file->names = table_at(file, names->sh_offset, names->sh_size, 1);
    if (!file->symbols || !file->names || names->sh_size == 0 || file->names[names->sh_size - 1] ||
        count > INT32_MAX)
        return;
    int64_t *addresses = PI_NEW_ARRAY(int64_t, count);
    file->functions = PI_NEW_ARRAY(uint32_t, count);
    file->starts = PI_NEW_ARRAY(int64_t, count);
    size_t found = 0;
    for (uint32_t i = 0; addresses && file->functions && file->starts && i < count; i++) {
        const Elf64_Sym *symbol = &file->symbols[i];
        addresses[i] = (int64_t)(symbol->st_value & (UINT64_MAX >> 2));
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_size > 0 && symbol->st_name < names->sh_size)
            file->functions[found++] = i;
    }
    if (found > 0 && pi_sort_rows(file->functions, found, addresses,
                                  &(struct pi_tie_breaker){compare_aliases, file}))
        for (; file->function_count < found; file->function_count++)
            file->starts[file->function_count] = addresses[file->functions[file->function_count]];
    free(addresses);
}

void pi_elf_file_open(struct pi_elf_file *file, int descriptor)
{
    *file = (struct pi_elf_file){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0 || status.st_size < (off_t)sizeof(Elf64_Ehdr))
        return;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return;
    *file = (struct pi_elf_file){.bytes = bytes, .size = (size_t)status.st_size};
    const Elf64_Ehdr *header = bytes;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return;
    file->segments =
        table_at(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), sizeof(uint64_t));
    file->segment_count = file->segments ? header->e_phnum : 0;
    const Elf64_Shdr *sections =
        table_at(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), sizeof(uint64_t));
    const Elf64_Shdr *table = NULL;
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (table && table->sh_link < header->e_shnum)
        index_functions(file, table, &sections[table->sh_link]);
}

void pi_elf_file_close(struct pi_elf_file *file)
{
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    free(file->functions);
    free(file->starts);
}

uint64_t pi_elf_address_of(const struct pi_elf_file *file, uint64_t offset)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset >= segment->p_offset / page * page &&
            offset < segment->p_offset + segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    }
    return offset;
}

const uint8_t *pi_elf_code_at(const struct pi_elf_file *file, uint64_t address, size_t size)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            address - segment->p_vaddr < segment->p_filesz)
            return table_at(file, address - segment->p_vaddr + segment->p_offset, size, 1);
    }
    return NULL;
}

const char *pi_elf_function_at(const struct pi_elf_file *file, uint64_t address, uint64_t *start)
{
    size_t count = pi_count_up_to(file->starts, file->function_count, (int64_t)address);
    const Elf64_Sym *symbol = count > 0 ? &file->symbols[file->functions[count - 1]] : NULL;
    if (!symbol || address - symbol->st_value >= symbol->st_size)
        return NULL;
    *start = symbol->st_value;
    return file->names + symbol->st_name;
}
