/*
 * The built-in components. To add one: a row in the table of its family, a row in
 * docs/components.md, and a check in tests/e2e/components. A new family is listed in registry.c.
 */
#ifndef PI_MEASURE_COMPONENTS_COMPONENTS_H
#define PI_MEASURE_COMPONENTS_COMPONENTS_H

#include <math.h>
#include <profileinsight/measure.h>

#include "base/common.h"

/* A table's row. The rest sets other members. */
#define PI_COMPONENT(name_, alias_, unit_, kind_, description_, ...)                               \
    {                                                                                              \
        .size = sizeof(struct pi_component), .name = (name_), .alias = (alias_), .unit = (unit_),  \
        .kind = PI_COMPONENT_##kind_, .description = (description_), __VA_ARGS__                   \
    }

/* Each ends with a row that has no name. */
extern const struct pi_component pi_cpu_components[];
extern const struct pi_component pi_memory_components[];
extern const struct pi_component pi_transfer_components[];
extern const struct pi_component pi_energy_components[];
extern const struct pi_component pi_gpu_components[];
extern const struct pi_component pi_gpu_timer_components[];

/* counters.c: for a counter's name, even if it does not work here; otherwise NULL. */
const struct pi_component *pi_make_counter(const char *name);
/* One that only says why it cannot work. The reason is static. NULL if memory ran out. */
const struct pi_component *pi_make_unavailable(const char *name, const char *reason);

#endif
