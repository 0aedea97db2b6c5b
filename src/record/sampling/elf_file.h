/* The segments and the functions of a program or a library. */
#ifndef PI_SAMPLING_ELF_FILE_H
#define PI_SAMPLING_ELF_FILE_H

#include <elf.h>

#include "base/vector.h"

struct pi_elf_file {
    const char *bytes; /* Mapped; or NULL. */
    size_t size;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Sym *symbols;
    const char *names;
    uint32_t *functions; /* Indexes of symbols, by address. */
    int64_t *starts;     /* Of those. */
    size_t function_count;
};

/* A file that cannot be read has no segments and no functions. */
void pi_elf_file_open(struct pi_elf_file *file, int descriptor);
void pi_elf_file_close(struct pi_elf_file *file);

/* The address that the file gives to a mapping of its code from this offset. */
uint64_t pi_elf_address_of(const struct pi_elf_file *file, uint64_t offset);

/* `size` bytes of code at an address, or NULL. */
const uint8_t *pi_elf_code_at(const struct pi_elf_file *file, uint64_t address, size_t size);

/* The name of the function at an address, or NULL. Sets *start to its own address. */
const char *pi_elf_function_at(const struct pi_elf_file *file, uint64_t address, uint64_t *start);

#endif
