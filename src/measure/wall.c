/* Wall time as a component, for meters and lists. Regions read the cycle counter themselves. */
#include "base/clock.h"
#include "measure/registry.h"

static void start(void *state, struct pi_component_reading *reading)
{
    (void)state;
    reading->words[0].integer = pi_steady_time();
}

static double stop(void *state, struct pi_component_reading *reading)
{
    (void)state;
    return (double)(pi_steady_time() - reading->words[0].integer) / (double)PI_SECOND;
}

const struct pi_component pi_component_wall = {
    .size = sizeof(struct pi_component),
    .name = "wall",
    .unit = "s",
    .description = "Time on the clock",
    .alias = "wall_clock",
    .start = start,
    .stop = stop,
};
