#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): sched_getaffinity
#include "ceilings/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>

#include "base/machine.h"
#include "base/text.h"
#include "ceilings/kernels.h"

/* Data is this many times the caches that it must miss, if there is room. */
#define AMPLE 8
/* The least multiple of them that still counts as memory. */
#define ENOUGH 4
/* A virtual machine, or a system cache, may have more than the kernel lists. */
#define USUAL_MEMORY_SET (256 * PI_MIB)
/* Taken for caches that the kernel does not describe. */
#define UNKNOWN_CACHES (128 * PI_MIB)

bool pi_list_usable_cpus(pi_cpus *cpus)
{
    cpu_set_t usable[PI_MOST_CPUS / CPU_SETSIZE];
    bool is_known = sched_getaffinity(0, sizeof usable, usable) == 0;
    size_t count = is_known ? PI_MOST_CPUS : pi_min_size(pi_machine_all_cores(), PI_MOST_CPUS);
    for (size_t i = 0; i < count; i++)
        if ((!is_known || CPU_ISSET_S(i, sizeof usable, usable)) &&
            !PI_PUSH(cpus, (struct pi_cpu){.number = (int64_t)i}))
            return false;
    return true;
}

/* The start of its first line, or "". */
static struct pi_short_text read_file(const char *folder, const char *name)
{
    struct pi_short_text line = {""};
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (file && !fgets(line.text, sizeof line.text, file))
        line.text[0] = '\0';
    if (file)
        fclose(file);
    return line;
}

/* The first of a list, or a size such as "512K". */
static int64_t read_number(const char *folder, const char *name, int64_t otherwise)
{
    struct pi_short_text line = read_file(folder, name);
    char *end;
    int64_t number = pi_min(strtoll(line.text, &end, 10), INT32_MAX);
    if (!pi_is_digit(line.text[0]))
        return otherwise;
    return number << (*end == 'K' ? 10 : *end == 'M' ? 20 : 0);
}

static void describe(struct pi_cpu *cpu, const char *root)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/cpu%d/topology", root, (int)cpu->number);
    cpu->core = read_number(folder, "thread_siblings_list", cpu->number);
    for (int index = 0;; index++) {
        snprintf(folder, sizeof folder, "%s/cpu%d/cache/index%d", root, (int)cpu->number, index);
        int64_t level = read_number(folder, "level", 0);
        if (level == 0)
            return;
        if (level > PI_MEMORY_LEVEL || pi_starts_with(read_file(folder, "type").text, "Instr"))
            continue;
        cpu->caches[level - 1] =
            (struct pi_cache){(uint64_t)read_number(folder, "size", 0),
                              read_number(folder, "shared_cpu_list", cpu->number)};
        cpu->line_bytes = (size_t)read_number(folder, "coherency_line_size", 0);
    }
}

static int compare_turns(const void *left, const void *right)
{
    const struct pi_cpu *a = left;
    const struct pi_cpu *b = right;
    int order = pi_compare((int64_t)a->turn, (int64_t)b->turn);
    return order ? order : pi_compare(a->number, b->number);
}

void pi_describe_cpus(pi_cpus *cpus, const char *folder)
{
    for (size_t i = 0; i < cpus->count; i++) {
        describe(&cpus->items[i], folder);
        for (size_t k = 0; k < i; k++)
            cpus->items[i].turn += cpus->items[k].core == cpus->items[i].core;
    }
    qsort(cpus->items, cpus->count, sizeof *cpus->items, compare_turns);
}

void pi_read_cpu_model(char *model, size_t size)
{
    *model = '\0';
    FILE *file = fopen("/proc/cpuinfo", "r");
    for (char line[256]; file && !*model && fgets(line, sizeof line, file);) {
        const char *value = strstr(line, ": ");
        if (value && pi_starts_with(line, "model name"))
            snprintf(model, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
    }
    if (file)
        fclose(file);
}

static uint64_t share_of(const struct pi_cpu *cpus, size_t count, size_t index, size_t level)
{
    const struct pi_cache *own = &cpus[index].caches[level];
    size_t sharers = 1;
    for (size_t i = 0; i < count; i++)
        sharers += i != index && cpus[i].caches[level].first_cpu == own->first_cpu &&
                   cpus[i].caches[level].bytes > 0;
    return own->bytes / sharers;
}

uint64_t pi_cache_bytes(const struct pi_cpu *cpus, size_t count, size_t level)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (cpus[first].caches[level].first_cpu != cpus[i].caches[level].first_cpu)
            first++;
        bytes += first == i ? cpus[i].caches[level].bytes : 0;
    }
    return bytes;
}

uint64_t pi_bytes_before(const struct pi_cpu *cpus, size_t count, size_t index, size_t level)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < level; i++)
        bytes += share_of(cpus, count, index, i);
    return bytes == 0 && level == PI_MEMORY_LEVEL ? UNKNOWN_CACHES / count : bytes;
}

size_t pi_working_set(const struct pi_cpu *cpus, size_t count, size_t index, size_t level,
                      uint64_t most_bytes)
{
    double before = (double)pi_bytes_before(cpus, count, index, level);
    double room = (double)most_bytes / (double)count;
    double bytes;
    if (level == PI_MEMORY_LEVEL) {
        bytes =
            pi_at_most(pi_at_least(AMPLE * before, (double)USUAL_MEMORY_SET / (double)count), room);
        bytes = bytes >= ENOUGH * before ? bytes : 0;
    } else {
        double share = (double)share_of(cpus, count, index, level);
        bytes = before > 0 ? pi_at_most(share / 2, AMPLE * before) : share / 2;
        /* A cache that is hardly larger than those before it holds only what they evict. */
        bytes = pi_at_least(bytes, 1.5 * before);
        bytes = bytes <= 0.85 * (before + share) && bytes <= room ? bytes : 0;
    }
    return (size_t)bytes / PI_KERNEL_BLOCK * PI_KERNEL_BLOCK;
}
