/* The life of the toolkit in a process: its start, pauses, forks, warnings and end. */
#ifndef PI_MEASURE_PROCESS_H
#define PI_MEASURE_PROCESS_H

#include <profileinsight/measure.h>

#include "base/common.h"
#include "measure/tally.h"

/* Reasons why a region takes more than two readings of the clock. */
enum pi_detour {
    PI_DETOUR_OFF = 1 << 0,
    PI_DETOUR_COMPONENTS = 1 << 1,
    PI_DETOUR_LISTENERS = 1 << 2,
    PI_DETOUR_TIMELINE = 1 << 3,
    PI_DETOUR_SKIPPING = 1 << 4,
    PI_DETOUR_PAUSE = 1 << 8, /* Times the number of pauses. */
};

/* Use PI_LOAD() and its kin. */
struct pi_toolkit {
    _Alignas(64) unsigned detours; /* Every region reads it, so it is kept from what changes. */
    _Alignas(64) struct pi_losses losses;
    int64_t start_unix_ns;
};

extern struct pi_toolkit pi_toolkit __attribute__((visibility("hidden")));

/* Start, unless that is done. False if the toolkit is off. Call it from inside. */
bool pi_toolkit_start(void);

/* For what threads share. Nothing of the user's or of another tool is called under it. */
void pi_lock(void);
void pi_unlock(void);

void pi_set_detour(enum pi_detour detour, bool is_set);

static inline bool pi_is_paused(void)
{
    return PI_LOAD(pi_toolkit.detours) >= PI_DETOUR_PAUSE;
}

/* Have late values collected and listeners finished before what is set up by now is torn down. */
void pi_wind_down_at_exit(void);

/* Once for each text. */
void pi_warn(const char *format, ...) PI_PRINTF(1, 2);
/* Releases the error. Accepts NULL. */
void pi_warn_of_error(struct pi_error *error);

#endif
