#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "record/protocol.h"
#include "record/sampling/unwind.h"

void pi_address_space_deinit(struct pi_address_space *space)
{
    free(space->mappings.items);
    pi_arena_deinit(&space->paths);
}

static void add_mapping(struct pi_address_space *space, const char *line)
{
    struct pi_code_mapping mapping = {0};
    const char *rights = strchr(line, ' ');
    int path_at = 0;
    if (!rights || strlen(rights) < 4 || rights[3] != 'x' ||
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %n", &mapping.start,
               &mapping.end, &mapping.offset, &path_at) != 3 ||
        path_at == 0 || !line[path_at])
        return;
    mapping.path = pi_arena_copy(&space->paths, line + path_at, strcspn(line + path_at, "\n"));
    if (mapping.path)
        (void)PI_PUSH(&space->mappings, mapping);
}

void pi_read_address_space(struct pi_address_space *space)
{
    struct pi_address_space fresh = {space->modules, space->process, .read_at = pi_steady_time()};
    FILE *file = fopen(pi_format_path("/proc/%d/maps", space->process).text, "re");
    for (char line[PATH_MAX + 128]; file && fgets(line, sizeof line, file);)
        add_mapping(&fresh, line);
    if (file)
        fclose(file);
    space->read_at = fresh.read_at;
    pi_address_space_deinit(fresh.mappings.count > 0 ? space : &fresh);
    if (fresh.mappings.count > 0)
        *space = fresh;
}

struct pi_module *pi_module_at(struct pi_address_space *space, uint64_t *address)
{
    size_t first = 0;
    for (size_t last = space->mappings.count; first < last;) {
        size_t middle = first + (last - first) / 2;
        if (space->mappings.items[middle].end <= *address)
            first = middle + 1;
        else
            last = middle;
    }
    if (first == space->mappings.count || space->mappings.items[first].start > *address)
        return NULL;
    struct pi_code_mapping *mapping = &space->mappings.items[first];
    if (!mapping->module) {
        mapping->module = pi_find_module(space->modules, space->process, mapping->path);
        if (!mapping->module)
            return NULL;
        mapping->address = pi_elf_address_of(&mapping->module->file, mapping->offset);
    }
    *address = *address - mapping->start + mapping->address;
    return mapping->module;
}
