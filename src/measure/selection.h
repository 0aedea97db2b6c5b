/* Which components are measured where. */
#ifndef PI_MEASURE_SELECTION_H
#define PI_MEASURE_SELECTION_H

#include "measure/thread.h"

/* A component that was asked for, and cannot be measured. */
struct pi_unavailable {
    char name[64];
    char reason[320];
};

/* Apply the settings. Warns of each component that does not work. */
void pi_selection_load(void);

const struct pi_component *pi_chosen_component(uint64_t id);

/* Sets of ids. Wall time has none. */
uint64_t pi_components_in_force(const struct pi_thread *thread);
uint64_t pi_components_of_region(const char *name);
/* Warns of each that does not work. */
uint64_t pi_components_listed(struct pi_thread *thread, const char *list);

struct pi_error *pi_error_unavailable(const char *name, const char *reason);

/* Remember it for the results. Returns it as an error. */
struct pi_error *pi_note_unavailable(const char *name, const char *reason);
/* NULL past the last. */
const struct pi_unavailable *pi_unavailable_at(size_t index);

#endif
