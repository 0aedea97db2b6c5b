#include "measure/components/energy_zones.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "measure/components/kernel_files.h"

/* `path` with `ending` in place of `old_ending`. */
static void replace_ending(char out[PATH_MAX], const char *path, const char *old_ending,
                           const char *ending)
{
    snprintf(out, PATH_MAX, "%.*s%s", (int)(strlen(path) - strlen(old_ending)), path, ending);
}

static bool has_kind(const struct pi_energy_zones *zones, enum pi_energy_kind kind)
{
    for (size_t i = 0; i < zones->list.count; i++)
        if (zones->list.items[i].kind == kind)
            return true;
    return false;
}

static void add_zone(struct pi_energy_zones *zones, enum pi_energy_kind kind, const char *path,
                     double range)
{
    errno = 0;
    struct pi_energy_zone zone = {kind, NULL, range, pi_read_kernel_number(path, ""), 0};
    if (errno == EACCES)
        zones->faults[kind] = "only root may read the kernel's energy counters";
    else if (!(zone.last > 0))
        zones->faults[kind] = "the kernel's energy counters do not count";
    else if (!(zone.path = strdup(path)) || !PI_PUSH(&zones->list, zone)) {
        zones->faults[kind] = "memory ran out";
        free(zone.path);
    }
}

/* Other zones are parts of these, or repeat them. */
static void find_in_powercap(struct pi_energy_zones *zones)
{
    glob_t found;
    if (!pi_find_machine_files("/sys/class/powercap/intel-rapl:*/name", &found))
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[32];
        pi_read_kernel_text(found.gl_pathv[i], name, sizeof name);
        if (!pi_matches(name, "^package-|^dram$"))
            continue;
        char path[PATH_MAX];
        replace_ending(path, found.gl_pathv[i], "name", "max_energy_range_uj");
        double range = pi_read_kernel_number(path, "");
        replace_ending(path, found.gl_pathv[i], "name", "energy_uj");
        add_zone(zones, name[0] == 'd' ? PI_ENERGY_OF_MEMORY : PI_ENERGY_OF_CPUS, path, range);
    }
    globfree(&found);
}

static void find_in_hwmon(struct pi_energy_zones *zones)
{
    glob_t found;
    if (!pi_find_machine_files("/sys/class/hwmon/hwmon*/energy*_label", &found))
        return;
    const char *former_fault = zones->faults[PI_ENERGY_OF_CPUS];
    zones->faults[PI_ENERGY_OF_CPUS] = NULL;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char text[PATH_MAX];
        if (!pi_read_kernel_text(found.gl_pathv[i], text, sizeof text) ||
            !pi_starts_with(text, "Esocket"))
            continue;
        replace_ending(text, found.gl_pathv[i], "label", "input");
        add_zone(zones, PI_ENERGY_OF_CPUS, text, NAN);
    }
    if (!has_kind(zones, PI_ENERGY_OF_CPUS) && !zones->faults[PI_ENERGY_OF_CPUS])
        zones->faults[PI_ENERGY_OF_CPUS] = former_fault;
    globfree(&found);
}

void pi_energy_zones_init(struct pi_energy_zones *zones)
{
    *zones = (struct pi_energy_zones){0};
    find_in_powercap(zones);
    if (!has_kind(zones, PI_ENERGY_OF_CPUS))
        find_in_hwmon(zones);
    for (enum pi_energy_kind kind = 0; kind < PI_ENERGY_KIND_COUNT; kind++)
        if (!zones->faults[kind] && !has_kind(zones, kind))
            zones->faults[kind] = "the kernel has no energy counter for it in powercap or hwmon";
}

void pi_energy_zones_deinit(struct pi_energy_zones *zones)
{
    for (size_t i = 0; i < zones->list.count; i++)
        free(zones->list.items[i].path);
    free(zones->list.items);
}

double pi_energy_used(struct pi_energy_zones *zones, enum pi_energy_kind kind)
{
    /* One socket of two would pass for the whole. */
    if (zones->faults[kind])
        return NAN;
    double sum = 0;
    for (size_t i = 0; i < zones->list.count; i++) {
        struct pi_energy_zone *zone = &zones->list.items[i];
        if (zone->kind != kind)
            continue;
        double now = pi_read_kernel_number(zone->path, "");
        if (isnan(now))
            return NAN;
        zone->used += now - zone->last + (now < zone->last ? zone->range : 0);
        zone->last = now;
        sum += zone->used;
    }
    return sum / 1e6;
}
