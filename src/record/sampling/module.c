#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memfd_create()
#include "record/sampling/module.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/text.h"
#include "record/protocol.h"
#include "record/sampling/libdw.h"

#define VDSO "[vdso]"
#define SYSTEM_SOURCES                                                                             \
    "^/usr/include/|^/usr/lib/|^/usr/local/cuda|^/opt/rocm|/include/c++/|^/rustc/"

bool pi_modules_init(struct pi_modules *modules)
{
    *modules = (struct pi_modules){.files = {.key_size = 4 * sizeof(uint64_t)}};
    return pi_strings_init(&modules->frames);
}

void pi_modules_deinit(struct pi_modules *modules)
{
    for (size_t i = 0; i < modules->list.count; i++) {
        struct pi_module *module = modules->list.items[i];
        pi_debug_info_close(module->debug_info);
        pi_elf_file_close(&module->file);
        pi_keys_deinit(&module->addresses);
        free(module->locations.items);
    }
    free(modules->list.items);
    pi_keys_deinit(&modules->files);
    pi_strings_deinit(&modules->frames);
    pi_arena_deinit(&modules->arena);
}

static bool is_users(const char *path, const char *name)
{
    return !pi_matches(path, "^/usr/lib|^/lib|^/usr/bin/|^/bin/|^/usr/sbin/|^/usr/local/cuda|"
                             "^/opt/rocm|^/opt/nvidia|^/opt/intel|^/opt/cray|^/opt/conda/|"
                             "/site-packages/|/dist-packages/|/lib-dynload/|^[") &&
           !pi_matches(name, "^python|^libpython|^libprofileinsight-|^ld-|^libc.so|^libm.so|"
                             "^libstdc++|^libc++|^libgcc_s|^libgomp|^libomp|^libiomp|^libgfortran|"
                             "^libcuda|^libcublas|^libcudnn|^libcufft|^libcupti|^libnccl|^libnv|"
                             "^libtorch|^libc10|^libamdhip|^libhsa|^libmpi|^libopen-|^libuc|"
                             "^libOpenCL|^libpocl|^libmkl|^libopenblas|^libffi");
}

/* Every process of one kernel has the same. Its table of sections comes last. */
static int open_vdso(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int descriptor = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (descriptor >= 0 &&
        write(descriptor, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) < 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static struct pi_module *open_module(struct pi_modules *modules, const char *path,
                                     const char *reachable)
{
    struct pi_module *module = pi_arena_allocate(&modules->arena, sizeof *module);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    bool is_vdso = strcmp(path, VDSO) == 0;
    name = is_vdso ? "vdso" : pi_arena_copy(&modules->arena, name, strlen(name));
    if (!module || !name)
        return NULL;
    *module =
        (struct pi_module){name, is_users(path, name), .addresses = {.key_size = sizeof(uint64_t)}};
    int descriptor = is_vdso ? open_vdso() : reachable ? open(reachable, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        pi_elf_file_open(&module->file, descriptor);
        module->debug_info = pi_debug_info_open(path, descriptor, module->is_users);
    }
    return module;
}

struct pi_module *pi_find_module(struct pi_modules *modules, int process, const char *path)
{
    /* It may be in a container. */
    struct pi_path inside = pi_format_path("/proc/%d/root%s", process, path);
    struct stat status = {0};
    const char *reachable = *path != '/'                      ? NULL
                            : stat(inside.text, &status) == 0 ? inside.text
                            : stat(path, &status) == 0        ? path
                                                              : NULL;
    const uint64_t key[] = {pi_hash_bytes(path, strlen(path)), status.st_dev, status.st_ino,
                            (uint64_t)status.st_mtime};
    uint32_t number = pi_keys_find(&modules->files, key);
    if (number != PI_NONE)
        return modules->list.items[number];
    if (!PI_RESERVE(&modules->list, modules->list.count + 1))
        return NULL;
    struct pi_module *module =
        open_module(modules, path, S_ISREG(status.st_mode) ? reachable : NULL);
    if (!module || pi_keys_add(&modules->files, key) == PI_NONE)
        return NULL;
    return modules->list.items[modules->list.count++] = module;
}

struct pi_location *pi_locate(struct pi_module *module, uint64_t address)
{
    if (!PI_RESERVE(&module->locations, module->locations.count + 1))
        return NULL;
    uint32_t number = pi_keys_add(&module->addresses, &address);
    if (number == PI_NONE)
        return NULL;
    struct pi_location *location = &module->locations.items[number];
    if (number == module->locations.count) {
        module->locations.count++;
        *location = (struct pi_location){0};
        const char *name = pi_elf_function_at(&module->file, address, &location->function_start);
        pi_find_unwind_rule(module->debug_info, address, &location->rule);
        location->starts_threads =
            location->rule.return_address.base == PI_BASE_NONE ||
            pi_matches(module->name, "^libc.so|^libc-|^libpthread|-record-timer.so$") ||
            (name && pi_matches(name, "^__libc_start|^start_thread$"));
    }
    return location;
}

/* "ns::f" for a mangled name, and "f" for what the compiler made of it, as "f.constprop.0". */
static void shorten(const char *name, char *out, size_t size)
{
    char *demangled = pi_demangle(name);
    if (demangled)
        pi_function_name(demangled, out, size);
    if (!demangled || !*out)
        snprintf(out, size, "%.*s", (int)strcspn(name + (*name != 0), ".@") + 1, name);
    free(demangled);
}

static void add_frame(struct pi_modules *modules, const struct pi_module *module,
                      struct pi_source_line source, struct pi_location *location)
{
    char function[256] = "(no symbol)";
    if (source.function)
        shorten(source.function, function, sizeof function);
    /* What is linked or generated into the user's program. */
    bool is_foreign = !module->is_users || pi_matches(function, "^__device_stub|^__wrapper__") ||
                      (source.file && pi_matches(source.file, SYSTEM_SOURCES)) ||
                      (!source.file && pi_matches(function, "^cuda|^__|^libcudart|^std::|^_IO_"));
    char text[1024];
    if (source.file && !is_foreign)
        snprintf(text, sizeof text, "%.700s(%d): %s", source.file, source.line, function);
    else
        snprintf(text, sizeof text, is_foreign ? "[%s](0): %s" : "%s(0): %s", module->name,
                 function);
    uint32_t frame = pi_strings_add(&modules->frames, text, strlen(text)).id;
    if (frame != PI_NONE)
        location->frames[location->frame_count++] = frame;
}

const struct pi_location *pi_name_location(struct pi_modules *modules, struct pi_module *module,
                                           uint64_t address)
{
    struct pi_location *location = pi_locate(module, address);
    if (!location || location->frame_count > 0)
        return location;
    struct pi_source_line lines[PI_MOST_INLINED] = {0};
    size_t count = pi_find_source_lines(module->debug_info, address, lines, PI_COUNT(lines));
    count += count == 0;
    /* The symbol has the namespace even of a function that the debug information names bare. */
    uint64_t start;
    const char *symbol = pi_elf_function_at(&module->file, address, &start);
    if (symbol && (!lines[count - 1].function || pi_starts_with(symbol, "_Z")))
        lines[count - 1].function = symbol;
    for (size_t i = 0; i < count; i++)
        add_frame(modules, module, lines[i], location);
    return location;
}
