#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "script.h"

_Thread_local double work;
_Thread_local double gauge;
bool late_values_arrive;
int late_values_held;

/* It misbehaves as a real one may: it sets errno, and calls code that has regions. */
static double read_work(void *state)
{
    (void)state;
    errno = EDOM;
    pi_region_begin("inside a component");
    pi_region_end("inside a component");
    return work;
}

/* Reading it is work, as reading a file of /proc takes time. */
static double read_at_a_cost(void *state)
{
    (void)state;
    return work += 100;
}

static double read_gauge(void *state)
{
    (void)state;
    return gauge;
}

static void start_work(void *state, struct pi_component_reading *reading)
{
    (void)state;
    reading->words[0].real = work;
}

static double stop_share(void *state, struct pi_component_reading *reading)
{
    reading->weight = work - reading->words[0].real;
    return read_gauge(state);
}

static double stop_late(void *state, struct pi_component_reading *reading)
{
    (void)state;
    late_values_held++;
    reading->words[1].real = work;
    return 0;
}

static bool collect_late(void *state, struct pi_component_reading *reading,
                         enum pi_collect_mode mode, double *value)
{
    (void)state;
    if (mode == PI_COLLECT_POLL && !late_values_arrive)
        return false;
    late_values_held--;
    *value = reading->words[1].real - reading->words[0].real;
    return true;
}

static const char *no_device(const struct pi_component *component)
{
    (void)component;
    return "there is no device";
}

static const char *refuse(const struct pi_component *component, void **state)
{
    (void)component;
    (void)state;
    return "this thread may not";
}

static const char *open_state(const struct pi_component *component, void **state)
{
    (void)component;
    (void)state;
    puts("opened");
    return NULL;
}

static void close_state(void *state)
{
    (void)state;
    puts("closed");
}

#define SIZED .size = sizeof(struct pi_component)

static const struct pi_component components[] = {
    {SIZED, .name = "work", .alias = "old_work", .read = read_work},
    {SIZED, .name = "level", .unit = "B", .kind = PI_COMPONENT_LEVEL, .read = read_gauge},
    {SIZED, .name = "peak", .unit = "W", .kind = PI_COMPONENT_PEAK, .read = read_gauge},
    {SIZED, .name = "share", .kind = PI_COMPONENT_RATIO, .start = start_work, .stop = stop_share},
    {SIZED, .name = "late", .start = start_work, .stop = stop_late, .collect = collect_late},
    {SIZED, .name = "timer", .unit = "s", .read = read_work},
    {SIZED, .name = "costly", .read = read_at_a_cost},
    {SIZED, .name = "absent", .read = read_work, .why_unavailable = no_device},
    {SIZED, .name = "refusing", .read = read_work, .open = refuse},
    {SIZED, .name = "stateful", .read = read_work, .open = open_state, .close = close_state},
};

void register_components(void)
{
    for (size_t i = 0; i < sizeof components / sizeof *components; i++)
        if (pi_component_register(&components[i]))
            abort();
}

static void on_begin(void *data, const struct pi_region_event *event)
{
    (void)data;
    printf("begin %s kind=%d depth=%d note=%" PRIu64 "\n", event->name, (int)event->kind,
           event->depth, (*event->note)++);
}

static void on_end(void *data, const struct pi_region_event *event)
{
    (void)data;
    printf("end %s note=%" PRIu64 " %" PRId64 " %" PRId64 "\n", event->name, *event->note,
           event->start_ns, event->end_ns);
}

static void on_count(void *data, const char *name, double amount)
{
    (void)data;
    printf("count %s %g\n", name, amount);
}

static void on_finish(void *data)
{
    puts(data);
}

void add_listener(void)
{
    static char last_words[] = "finish";
    struct pi_listener listener = {sizeof listener, last_words, on_begin,
                                   on_end,          on_count,   on_finish};
    if (pi_listener_add(&listener))
        abort();
}
