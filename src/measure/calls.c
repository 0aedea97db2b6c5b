#include "measure/calls.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "measure/selection.h"
#include "measure/settings.h"
#include "measure/timeline.h"

#define MOST_LATE_VALUES 1024

struct late_value {
    struct pi_probe *probe;
    struct pi_component_reading reading;
};

struct pi_late_queue {
    size_t first, count;
    struct late_value values[MOST_LATE_VALUES];
};

/* Takes the lowest id out of the set. False if it is empty. */
static bool take_id(uint64_t *set, uint64_t *id)
{
    if (*set == 0)
        return false;
    *id = (uint64_t)__builtin_ctzll(*set);
    *set &= *set - 1;
    return true;
}

static uint64_t bit(uint64_t id)
{
    return UINT64_C(1) << id;
}

const char *pi_component_open(const struct pi_component *component, void **state)
{
    *state = component->data;
    return component->open ? component->open(component, state) : NULL;
}

void pi_component_start(const struct pi_component *component, void *state,
                        struct pi_component_reading *reading)
{
    *reading = (struct pi_component_reading){0};
    if (component->start)
        component->start(state, reading);
    else if (!component->stop && component->kind == PI_COMPONENT_AMOUNT)
        reading->words[0].real = component->read(state);
}

double pi_component_stop(const struct pi_component *component, void *state,
                         struct pi_component_reading *reading, int64_t wall_ns)
{
    reading->weight = (double)wall_ns / (double)PI_SECOND;
    double value = component->stop ? component->stop(state, reading)
                                   : component->read(state) - reading->words[0].real;
    return component->collect || !isfinite(value) ? NAN : value;
}

/* Those of the set that work in this thread. */
static uint64_t open_components(struct pi_thread *thread, uint64_t set)
{
    for (uint64_t rest = set & ~(thread->opened | thread->failed), id = 0; take_id(&rest, &id);) {
        const struct pi_component *component = pi_chosen_component(id);
        const char *reason = pi_component_open(component, &thread->states[id]);
        if (reason)
            pi_warn_of_error(pi_note_unavailable(component->name, reason));
        *(reason ? &thread->failed : &thread->opened) |= bit(id);
        if (component->kind == PI_COMPONENT_RATIO ||
            (component->unit && strcmp(component->unit, "s") == 0))
            thread->timers |= bit(id);
    }
    return set & thread->opened;
}

void pi_close_components(struct pi_thread *thread)
{
    for (uint64_t rest = thread->opened, id = 0; take_id(&rest, &id);)
        if (pi_chosen_component(id)->close)
            pi_chosen_component(id)->close(thread->states[id]);
    thread->opened = thread->failed = 0;
}

static struct pi_probe *find_probe(struct pi_thread *thread, struct pi_node *node, uint64_t id)
{
    struct pi_probe *probe = node->probes;
    while (probe && probe->component != id)
        probe = probe->next;
    if (!probe && (probe = pi_pool_allocate(&thread->pool, sizeof *probe))) {
        probe->component = (unsigned)id;
        probe->next = node->probes;
        PI_STORE(node->probes, probe);
    }
    return probe;
}

static void discard(struct pi_thread *thread, uint64_t id, struct pi_component_reading *reading)
{
    const struct pi_component *component = pi_chosen_component(id);
    double value = NAN;
    if (component->collect)
        component->collect(thread->states[id], reading, PI_COLLECT_DISCARD, &value);
}

/* False if the oldest has not arrived. */
static bool collect_oldest(struct pi_thread *thread, enum pi_collect_mode mode)
{
    struct pi_late_queue *queue = thread->late;
    struct late_value *oldest = &queue->values[queue->first];
    unsigned id = oldest->probe->component;
    double value = NAN;
    bool has_arrived =
        pi_chosen_component(id)->collect(thread->states[id], &oldest->reading, mode, &value);
    if (!has_arrived && mode == PI_COLLECT_POLL)
        return false;
    if (!has_arrived || mode == PI_COLLECT_DISCARD)
        PI_ADD(pi_toolkit.losses.dropped_values, 1);
    else if (isfinite(value))
        pi_tally_update(&oldest->probe->tally, value, &oldest->reading.weight);
    queue->first = (queue->first + 1) % MOST_LATE_VALUES;
    queue->count--;
    return true;
}

void pi_collect_late_values(struct pi_thread *thread, enum pi_collect_mode mode)
{
    while (thread->late && thread->late->count > 0 && collect_oldest(thread, mode))
        continue;
}

/* A full queue gives up its oldest value, since waiting for it would hold up the job. */
static bool await_value(struct pi_thread *thread, struct pi_probe *probe,
                        const struct pi_component_reading *reading)
{
    static bool is_awaited_at_exit;
    if (!thread->late && !(thread->late = pi_pool_allocate(&thread->pool, sizeof *thread->late)))
        return false;
    if (!PI_LOAD(is_awaited_at_exit)) {
        PI_STORE(is_awaited_at_exit, true);
        pi_wind_down_at_exit();
    }
    struct pi_late_queue *queue = thread->late;
    if (queue->count == MOST_LATE_VALUES)
        collect_oldest(thread, PI_COLLECT_DISCARD);
    queue->values[(queue->first + queue->count++) % MOST_LATE_VALUES] =
        (struct late_value){probe, *reading};
    return true;
}

static void record(struct pi_thread *thread, struct pi_node *node, uint64_t id,
                   struct pi_component_reading *reading, double value)
{
    bool is_late = pi_chosen_component(id)->collect;
    struct pi_probe *probe = find_probe(thread, node, id);
    if (!probe || (is_late && !await_value(thread, probe, reading))) {
        discard(thread, id, reading);
        PI_ADD(pi_toolkit.losses.dropped_values, 1);
    } else if (!isnan(value)) {
        pi_tally_update(&probe->tally, value, &reading->weight);
    }
}

static bool reserve_readings(struct pi_thread *thread, struct pi_call *call, size_t count)
{
    if (count <= call->reading_capacity)
        return true;
    struct pi_component_reading *readings =
        pi_pool_allocate(&thread->pool, count * sizeof *readings);
    if (!readings) {
        PI_ADD(pi_toolkit.losses.dropped_values, count);
        return false;
    }
    call->readings = readings;
    call->reading_capacity = count;
    return true;
}

static uint64_t wanted_components(struct pi_thread *thread, const struct pi_node *node,
                                  const char *more)
{
    return pi_components_in_force(thread) | node->components |
           (more ? pi_components_listed(thread, more) : 0);
}

static bool is_detailed(uint64_t components)
{
    return components || PI_LOAD(pi_toolkit.detours) & (PI_DETOUR_LISTENERS | PI_DETOUR_TIMELINE);
}

static size_t position(const struct pi_call *call, uint64_t id)
{
    return (size_t)__builtin_popcountll(call->components & (bit(id) - 1));
}

static void start_components(struct pi_thread *thread, struct pi_call *call, uint64_t which)
{
    for (uint64_t rest = call->components & which, id = 0; take_id(&rest, &id);)
        pi_component_start(pi_chosen_component(id), thread->states[id],
                           &call->readings[position(call, id)]);
}

static void stop_components(struct pi_thread *thread, struct pi_call *call, uint64_t which,
                            int64_t wall_ns, double *values)
{
    for (uint64_t rest = call->components & which, id = 0; take_id(&rest, &id);)
        values[position(call, id)] =
            pi_component_stop(pi_chosen_component(id), thread->states[id],
                              &call->readings[position(call, id)], wall_ns);
}

static void begin(struct pi_thread *thread, struct pi_call *call, const struct pi_node *node,
                  uint64_t components, uint64_t number)
{
    components = open_components(thread, components);
    bool has_room = reserve_readings(thread, call, (size_t)__builtin_popcountll(components));
    call->components = has_room ? components : 0;
    call->number = number;
    call->thread_id = thread->id;
    pi_listeners_begin(call, node);
    start_components(thread, call, ~thread->timers);
    start_components(thread, call, thread->timers);
    PI_STORE(call->start_ns, pi_steady_time());
}

bool pi_call_begin(struct pi_thread *thread, struct pi_call *call, const struct pi_node *node,
                   const char *more, uint64_t number)
{
    uint64_t components = wanted_components(thread, node, more);
    if (!is_detailed(components))
        return false;
    begin(thread, call, node, components, number);
    return true;
}

enum pi_node_state pi_node_begin_call(struct pi_thread *thread, struct pi_node *node,
                                      const char *more, uint64_t number)
{
    uint64_t components = wanted_components(thread, node, more);
    if (!is_detailed(components))
        return PI_NODE_PLAIN;
    if (!node->call)
        PI_STORE(node->call, pi_pool_allocate(&thread->pool, sizeof *node->call));
    if (!node->call) {
        PI_ADD(pi_toolkit.losses.dropped_values, (uint64_t)__builtin_popcountll(components));
        PI_ADD(pi_toolkit.losses.dropped_calls, pi_options.keeps_timeline ? 1 : 0);
        return PI_NODE_PLAIN;
    }
    begin(thread, node->call, node, components, number);
    return PI_NODE_DETAILED;
}

void pi_call_end(struct pi_thread *thread, struct pi_call *call, struct pi_node *node,
                 bool is_same_thread)
{
    int64_t end_ns = pi_steady_time();
    double values[PI_MOST_COMPONENTS];
    if (!is_same_thread)
        call->components = 0;
    /* All are stopped before any is recorded, so that recording is not measured. */
    stop_components(thread, call, thread->timers, end_ns - call->start_ns, values);
    stop_components(thread, call, ~thread->timers, end_ns - call->start_ns, values);
    pi_listeners_end(call, node, end_ns);
    pi_collect_late_values(thread, PI_COLLECT_POLL);
    for (uint64_t rest = call->components, id = 0; take_id(&rest, &id);)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the same set filled `values`.
        record(thread, node, id, &call->readings[position(call, id)], values[position(call, id)]);
    pi_timeline_add_call(thread, node, call, end_ns, call->components ? values : NULL);
}

void pi_call_abandon(struct pi_thread *thread, struct pi_call *call)
{
    struct pi_component_reading *reading = call->readings;
    for (uint64_t rest = call->components, id = 0; take_id(&rest, &id);) {
        pi_component_stop(pi_chosen_component(id), thread->states[id], reading, 0);
        discard(thread, id, reading++);
    }
}
