/* Steps and the user's counters. */
#include <math.h>
#include <string.h>

#include "measure/calls.h"
#include "measure/ticks.h"
#include "measure/timeline.h"

struct description {
    struct description *next;
    const char *name, *unit, *text;
};

static struct description *descriptions; /* The newest first. */

static void end_step(struct pi_thread *thread)
{
    struct pi_node *step = thread->step;
    thread->step = NULL;
    pi_tally_add(&step->tally, (double)pi_max(pi_ticks() - thread->step_start, 0));
    if (step->state == PI_NODE_DETAILED)
        pi_call_end(thread, step->call, step, true);
}

/* Its tally is not marked open: what follows the last mark is no step. */
static void begin_step(struct pi_thread *thread, uint64_t number)
{
    thread->step = pi_find_node(thread, thread->root, PI_NODE_STEP, "step");
    if (!thread->step) {
        PI_ADD(pi_toolkit.losses.dropped_regions, 1);
        return;
    }
    thread->step->state = pi_node_begin_call(thread, thread->step, NULL, number);
    thread->step_start = pi_ticks();
}

void pi_step_mark(void)
{
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return;
    if (thread->step)
        end_step(thread);
    if (!pi_is_paused())
        begin_step(thread, thread->step_count);
    thread->step_count++;
    pi_thread_leave();
}

static void add_amount(struct pi_thread *thread, const char *name, double amount)
{
    struct pi_node *counter = pi_find_node(thread, thread->current, PI_NODE_COUNTER, name);
    if (!counter || !isfinite(amount)) {
        PI_ADD(pi_toolkit.losses.dropped_values, 1);
        return;
    }
    pi_tally_add(&counter->tally, amount);
    pi_listeners_count(counter->name, amount);
    pi_timeline_add_amount(thread, counter, amount);
}

void pi_counter_add(const char *name, double amount)
{
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return;
    if (!pi_is_paused())
        add_amount(thread, name ? name : PI_UNNAMED, amount);
    pi_thread_leave();
}

struct pi_metric pi_counter_metric(const char *name)
{
    const struct description *found = PI_LOAD(descriptions);
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    return (struct pi_metric){
        .name = name,
        .unit = found ? found->unit : "",
        .description = found ? found->text : "",
        .alias = "",
        .is_counter = true,
    };
}

static void add_description(const char *name, const char *unit, const char *text)
{
    static struct pi_pool pool;
    size_t size = sizeof(struct description) + strlen(name) + strlen(unit) + strlen(text) + 3;
    struct description *added = pool.taken < PI_MIB ? pi_pool_allocate(&pool, size) : NULL;
    if (!added)
        return;
    char *end = (char *)(added + 1);
    added->name = end;
    added->unit = end = stpcpy(end, name) + 1;
    added->text = end = stpcpy(end, unit) + 1;
    stpcpy(end, text);
    added->next = descriptions;
    PI_STORE(descriptions, added);
}

void pi_counter_describe(const char *name, const char *unit, const char *description)
{
    unit = unit ? unit : "";
    description = description ? description : "";
    if (!name)
        return;
    bool has_entered = pi_measure_enter();
    pi_lock();
    struct pi_metric known = pi_counter_metric(name);
    if (strcmp(known.unit, unit) != 0 || strcmp(known.description, description) != 0)
        add_description(name, unit, description);
    pi_unlock();
    if (has_entered)
        pi_measure_leave();
}
