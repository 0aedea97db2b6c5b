/* Components that are made from a counter's name. Each counts the calling thread. */
#include <stdlib.h>
#include <string.h>

#include "measure/components/components.h"
#include "measure/components/perf.h"

struct made {
    struct pi_component component;
    struct pi_perf_recipe recipe;
    char name[];
};

static const char *why_unavailable(const struct pi_component *component)
{
    struct pi_perf_counter counter;
    const char *reason = pi_perf_open(&counter, component->data, 0);
    pi_perf_close(&counter);
    return reason;
}

static const char *open_counter(const struct pi_component *component, void **state)
{
    struct pi_perf_counter *counter = malloc(sizeof *counter);
    const char *reason = counter ? pi_perf_open(counter, component->data, 0) : "memory ran out";
    if (reason)
        free(counter);
    else
        *state = counter;
    return reason;
}

static void close_counter(void *counter)
{
    pi_perf_close(counter);
    free(counter);
}

static void start(void *counter, struct pi_component_reading *reading)
{
    struct pi_perf_reading first = pi_perf_read(counter);
    memcpy(reading->words, &first, sizeof first);
}

static double stop(void *state, struct pi_component_reading *reading)
{
    const struct pi_perf_counter *counter = state;
    struct pi_perf_reading first;
    memcpy(&first, reading->words, sizeof first);
    return pi_perf_between(counter->recipe, first, pi_perf_read(counter));
}

static const struct pi_component *make(const char *name, const struct pi_perf_recipe *recipe)
{
    size_t size = strlen(name) + 1;
    struct made *made = malloc(sizeof *made + size);
    if (!made)
        return NULL;
    memcpy(made->name, name, size);
    made->recipe = *recipe;
    made->component = (struct pi_component)PI_COMPONENT(
        made->name, NULL, pi_perf_unit(recipe), AMOUNT, recipe->description, .data = &made->recipe,
        .start = start, .stop = stop, .why_unavailable = why_unavailable, .open = open_counter,
        .close = close_counter);
    return &made->component;
}

const struct pi_component *pi_make_counter(const char *name)
{
    struct pi_perf_recipe recipe;
    return pi_perf_look_up(name, &recipe) ? make(name, &recipe) : NULL;
}

const struct pi_component *pi_make_unavailable(const char *name, const char *reason)
{
    return make(name, &(struct pi_perf_recipe){.fault = reason});
}
