/* The two functions by which the OpenCL loader takes the library in, as OPENCL_LAYERS tells it. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "record/opencl/calls.h"

#define EXPORTED __attribute__((visibility("default")))

typedef void (*function)(void);

struct pi_cl_functions pi_cl_next;

static struct code {
    uintptr_t start;
    uintptr_t size;
} loader;

const void *pi_cl_caller(const void *return_address)
{
    return (uintptr_t)return_address - loader.start < loader.size ? NULL : return_address;
}

static int find_loader(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        struct code code = {object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        /* A program without a name is the job itself, with the loader linked in. */
        if (segment->p_type == PT_LOAD && (uintptr_t)address - code.start < code.size &&
            *object->dlpi_name)
            loader = code;
    }
    return 0;
}

EXPORTED int32_t clGetLayerInfo(PI_CL_QUERY)
{
    static const uint32_t version = PI_CL_LAYER_API_VERSION_100;
    static const char name[] = "profileinsight";
    bool is_name = what == PI_CL_LAYER_NAME;
    size_t length = is_name ? sizeof name : sizeof version;
    if ((!is_name && what != PI_CL_LAYER_API_VERSION) || (value && size < length))
        return PI_CL_INVALID_VALUE;
    if (value)
        memcpy(value, is_name ? (const void *)name : &version, length);
    if (size_out)
        *size_out = length;
    return PI_CL_SUCCESS;
}

/* A process with two loaders is traced through the first, since there is one `pi_cl_next`. */
EXPORTED int32_t clInitLayer(uint32_t count, const function *next, uint32_t *count_out,
                             const function **table_out)
{
    static function *table;
    if (table || !next || !count_out || !table_out)
        return PI_CL_INVALID_VALUE;
#define TAKE(place, result, name, ...)                                                             \
    if ((place) >= count)                                                                          \
        return PI_CL_INVALID_VALUE;                                                                \
    pi_cl_next.name = (__typeof__(pi_cl_next.name))next[place];
    PI_CL_USED(TAKE)
    PI_CL_TRACED(TAKE)
    if (!(table = calloc(count, sizeof *table)))
        return PI_CL_INVALID_VALUE;
    memcpy(table, next, count * sizeof *table);
#define REPLACE(place, result, name, ...) table[place] = (function)pi_##name;
    PI_CL_TRACED(REPLACE)
    dl_iterate_phdr(find_loader, __builtin_return_address(0));
    *count_out = count;
    *table_out = table;
    return PI_CL_SUCCESS;
}
