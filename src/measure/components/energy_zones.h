/* The energy counters of the CPUs and their memory: RAPL through powercap, or AMD's through hwmon.
 */
#ifndef PI_MEASURE_COMPONENTS_ENERGY_ZONES_H
#define PI_MEASURE_COMPONENTS_ENERGY_ZONES_H

#include "base/vector.h"

/* The counters wrap within minutes, so they must be read about this often. */
#define PI_ENERGY_INTERVAL_NS (10 * PI_SECOND)

enum pi_energy_kind {
    PI_ENERGY_OF_CPUS,
    PI_ENERGY_OF_MEMORY,
    PI_ENERGY_KIND_COUNT,
};

struct pi_energy_zone {
    enum pi_energy_kind kind;
    char *path;
    double range; /* Microjoules, as are the others. NAN if it does not wrap. */
    double last;
    double used;
};

struct pi_energy_zones {
    PI_VECTOR(struct pi_energy_zone) list;
    const char *faults[PI_ENERGY_KIND_COUNT]; /* Why there is none of a kind, or NULL. Static. */
};

void pi_energy_zones_init(struct pi_energy_zones *zones);
void pi_energy_zones_deinit(struct pi_energy_zones *zones);

/* Joules since the zones were found, or NAN. */
double pi_energy_used(struct pi_energy_zones *zones, enum pi_energy_kind kind);

#endif
