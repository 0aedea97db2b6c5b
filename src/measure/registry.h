/* What the toolkit's core asks of components/ and forward/. It holds no lock while it asks. */
#ifndef PI_MEASURE_REGISTRY_H
#define PI_MEASURE_REGISTRY_H

#include <profileinsight/measure.h>

extern const struct pi_component pi_component_wall;

/* Wall time first; NULL past the last. */
const struct pi_component *pi_builtin_component(size_t index);

/* One that is made from its name, as a hardware counter is, or NULL. The core keeps it for good. */
const struct pi_component *pi_make_component(const char *name);

/* Add a listener for each tool in the list. Called at the first region, if the list has any. */
void pi_start_forwarding(const char *tools);

#endif
