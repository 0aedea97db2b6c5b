/* A component alone, with no tree. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "measure/calls.h"
#include "measure/selection.h"

struct pi_meter {
    const struct pi_component *component;
    void *state;
    bool is_running;
    int64_t start_ns;
    struct pi_component_reading reading;
    struct pi_tally tally;
    struct pi_statistics statistics;
};

static void leave_if(bool has_entered)
{
    if (has_entered)
        pi_measure_leave();
}

static struct pi_error *open_meter(const char *name, struct pi_meter **out)
{
    const struct pi_component *component = pi_component_find(name);
    const char *reason = pi_component_why_unavailable(component);
    if (reason)
        return pi_error_unavailable(name, reason);
    struct pi_meter *meter = calloc(1, sizeof *meter);
    if (!meter)
        return pi_error_no_memory();
    meter->component = component;
    if ((reason = pi_component_open(component, &meter->state))) {
        free(meter);
        return pi_error_unavailable(name, reason);
    }
    *out = meter;
    return NULL;
}

struct pi_error *pi_meter_open(const char *component, struct pi_meter **out)
{
    *out = NULL;
    bool has_entered = pi_measure_enter();
    struct pi_error *error = open_meter(component ? component : "", out);
    leave_if(has_entered);
    return error;
}

static double stop(struct pi_meter *meter, enum pi_collect_mode mode)
{
    const struct pi_component *component = meter->component;
    if (!meter->is_running)
        return NAN;
    meter->is_running = false;
    double value = pi_component_stop(component, meter->state, &meter->reading,
                                     pi_steady_time() - meter->start_ns);
    if (component->collect && !component->collect(meter->state, &meter->reading, mode, &value))
        return NAN;
    return isfinite(value) ? value : NAN;
}

void pi_meter_close(struct pi_meter *meter)
{
    if (!meter)
        return;
    bool has_entered = pi_measure_enter();
    stop(meter, PI_COLLECT_DISCARD);
    if (meter->component->close)
        meter->component->close(meter->state);
    free(meter);
    leave_if(has_entered);
}

void pi_meter_start(struct pi_meter *meter)
{
    if (!meter)
        return;
    bool has_entered = pi_measure_enter();
    stop(meter, PI_COLLECT_DISCARD);
    meter->is_running = true;
    meter->start_ns = pi_steady_time();
    pi_component_start(meter->component, meter->state, &meter->reading);
    leave_if(has_entered);
}

double pi_meter_stop(struct pi_meter *meter)
{
    if (!meter)
        return NAN;
    bool has_entered = pi_measure_enter();
    double value = stop(meter, PI_COLLECT_WAIT);
    if (!isnan(value))
        pi_tally_update(&meter->tally, value, &meter->reading.weight);
    leave_if(has_entered);
    return value;
}

const struct pi_component *pi_meter_component(const struct pi_meter *meter)
{
    return meter ? meter->component : NULL;
}

const struct pi_statistics *pi_meter_statistics(struct pi_meter *meter)
{
    if (!meter)
        return NULL;
    meter->statistics = pi_summarize(&meter->tally.moments, meter->component->kind);
    return &meter->statistics;
}
