/* The energy of the machine's CPUs and memory. */
#include "measure/components/components.h"
#include "measure/components/energy_zones.h"
#include "measure/components/ticker.h"

static struct pi_energy_zones zones;

static void prepare(bool is_forked)
{
    (void)is_forked;
    pi_energy_zones_init(&zones);
}

static void tick(void)
{
    for (enum pi_energy_kind kind = 0; kind < PI_ENERGY_KIND_COUNT; kind++)
        pi_energy_used(&zones, kind);
}

static struct pi_ticker ticker = {
    .prepare = prepare, .tick = tick, .interval_ns = PI_ENERGY_INTERVAL_NS};

static const char *why_unavailable(const struct pi_component *component)
{
    pi_ticker_prepare(&ticker);
    return zones.faults[*(enum pi_energy_kind *)component->data];
}

static const char *open_zones(const struct pi_component *component, void **state)
{
    *state = component->data;
    const char *fault = why_unavailable(component);
    return fault ? fault : pi_ticker_join(&ticker);
}

static void close_zones(void *state)
{
    (void)state;
    pi_ticker_leave(&ticker);
}

static double read_energy(void *kind)
{
    if (!pi_ticker_lock(&ticker))
        return NAN;
    double joules = pi_energy_used(&zones, *(enum pi_energy_kind *)kind);
    pi_ticker_unlock(&ticker);
    return joules;
}

#define ENERGY(kind)                                                                               \
    .read = read_energy, .why_unavailable = why_unavailable, .open = open_zones,                   \
    .close = close_zones, .data = (&(enum pi_energy_kind){kind})

const struct pi_component pi_energy_components[] = {
    PI_COMPONENT("cpu_energy", NULL, "J", AMOUNT, "Energy of the CPU packages, of the machine",
                 ENERGY(PI_ENERGY_OF_CPUS)),
    PI_COMPONENT("memory_energy", NULL, "J", AMOUNT, "Energy of the main memory, of the machine",
                 ENERGY(PI_ENERGY_OF_MEMORY)),
    {0},
};
