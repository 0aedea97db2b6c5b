#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memmem()
#include "record/opencl/launch_loader.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "record/sampling/elf_file.h"

bool pi_is_loader_without_layers(const char *path)
{
    static const char variable[] = "OPENCL_LAYERS";
    int descriptor = strstr(path, "/libOpenCL") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    struct pi_elf_file file;
    pi_elf_file_open(&file, descriptor);
    close(descriptor);
    bool lacks_them = file.bytes && !memmem(file.bytes, file.size, variable, strlen(variable));
    pi_elf_file_close(&file);
    return lacks_them;
}
