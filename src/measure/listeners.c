/* Telling other tools of regions. */
#include "base/error.h"
#include "measure/calls.h"

static struct pi_listener listeners[PI_MOST_LISTENERS];
static unsigned listener_count;
static bool has_finished;

struct pi_error *pi_listener_add(const struct pi_listener *listener)
{
    if (!listener || listener->size < sizeof *listener)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                               "a listener's size must be sizeof(struct pi_listener)");
    pi_lock();
    unsigned index = listener_count;
    if (index < PI_MOST_LISTENERS) {
        listeners[index] = *listener;
        PI_STORE(listener_count, index + 1);
    }
    pi_unlock();
    if (index == PI_MOST_LISTENERS)
        return pi_error_create(PI_ERROR_LIMIT, NULL, "there are %d listeners already",
                               PI_MOST_LISTENERS);
    pi_set_detour(PI_DETOUR_LISTENERS, true);
    pi_wind_down_at_exit();
    return NULL;
}

static unsigned listening(void)
{
    return PI_LOAD(has_finished) ? 0 : PI_LOAD(listener_count);
}

static struct pi_region_event describe(const struct pi_call *call, const struct pi_node *node)
{
    return (struct pi_region_event){
        .kind = (enum pi_region_kind)node->kind,
        .name = node->name,
        .depth = node->depth,
        .thread_id = call->thread_id,
        .number = call->number,
    };
}

void pi_listeners_begin(struct pi_call *call, const struct pi_node *node)
{
    struct pi_region_event event = describe(call, node);
    call->listener_count = listening();
    for (unsigned i = 0; i < call->listener_count; i++) {
        if (node->kind != PI_NODE_NESTED)
            call->notes[i] = 0;
        event.note = &call->notes[i];
        if (listeners[i].begin)
            listeners[i].begin(listeners[i].data, &event);
    }
}

void pi_listeners_end(struct pi_call *call, const struct pi_node *node, int64_t end_ns)
{
    struct pi_region_event event = describe(call, node);
    event.start_ns = call->start_ns;
    event.end_ns = end_ns;
    for (unsigned i = listening() ? call->listener_count : 0; i-- > 0;) {
        event.note = &call->notes[i];
        if (listeners[i].end)
            listeners[i].end(listeners[i].data, &event);
    }
    call->listener_count = 0;
}

void pi_listeners_count(const char *name, double amount)
{
    for (unsigned i = 0, count = listening(); i < count; i++)
        if (listeners[i].count)
            listeners[i].count(listeners[i].data, name, amount);
}

void pi_listeners_finish(void)
{
    if (__atomic_exchange_n(&has_finished, true, __ATOMIC_ACQ_REL))
        return;
    for (unsigned i = PI_LOAD(listener_count); i-- > 0;)
        if (listeners[i].finish)
            listeners[i].finish(listeners[i].data);
}
