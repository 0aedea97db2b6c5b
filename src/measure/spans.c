/* Overlapping regions. Any thread may stop one, so their nodes' times change under the lock. */
#include "measure/calls.h"
#include "measure/ticks.h"

/* A handle is a serial number and then this many bits of index. */
#define INDEX_BITS 16
#define MOST_SPANS (1U << INDEX_BITS)

struct span {
    uint64_t handle; /* 0 unless it is open. */
    size_t index;
    struct span *next_free;
    struct pi_thread *thread;
    uint64_t tenant;
    struct pi_node *node;
    int64_t start; /* Ticks. */
    bool is_detailed;
    struct pi_call call;
};

static struct span *spans[MOST_SPANS];
static size_t span_count;
static struct span *free_spans;
static uint64_t last_serial;
static uint64_t last_serial_of_parent;

static struct span *take_span(struct pi_thread *thread, uint64_t *handle)
{
    pi_lock();
    struct span *span = free_spans;
    if (span) {
        free_spans = span->next_free;
    } else if (span_count < MOST_SPANS && (span = pi_pool_allocate(&thread->pool, sizeof *span))) {
        span->index = span_count;
        spans[span_count++] = span;
    }
    *handle = span ? ++last_serial << INDEX_BITS | span->index : 0;
    pi_unlock();
    return span;
}

static uint64_t start_span(struct pi_thread *thread, const char *name, const char *components)
{
    uint64_t handle = 0;
    struct pi_node *node = pi_find_node(thread, thread->current, PI_NODE_OVERLAPPING, name);
    struct span *span = node ? take_span(thread, &handle) : NULL;
    if (!span) {
        PI_ADD(pi_toolkit.losses.dropped_regions, 1);
        return 0;
    }
    span->thread = thread;
    span->tenant = thread->tenant;
    span->node = node;
    span->is_detailed = pi_call_begin(thread, &span->call, node, components, handle);
    span->start = pi_ticks();
    PI_STORE(span->handle, handle);
    return handle;
}

uint64_t pi_region_start_with(const char *name, const char *components)
{
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return 0;
    uint64_t handle = pi_is_paused() ? 0 : start_span(thread, name ? name : PI_UNNAMED, components);
    pi_thread_leave();
    return handle;
}

uint64_t pi_region_start(const char *name)
{
    return pi_region_start_with(name, NULL);
}

static void release(struct span *span)
{
    span->next_free = free_spans;
    free_spans = span;
}

static void stop_span(struct pi_thread *thread, uint64_t handle)
{
    int64_t now = pi_ticks();
    pi_lock();
    struct span *span = handle % MOST_SPANS < span_count ? spans[handle % MOST_SPANS] : NULL;
    bool is_open = span && PI_LOAD(span->handle) == handle;
    bool is_detailed = is_open && span->is_detailed;
    if (is_open) {
        PI_STORE(span->handle, 0);
        pi_tally_add(&span->node->tally, (double)pi_max(now - span->start, 0));
        if (!is_detailed)
            release(span);
    }
    pi_unlock();
    if (is_detailed) {
        pi_call_end(thread, &span->call, span->node,
                    span->thread == thread && span->tenant == thread->tenant);
        pi_lock();
        release(span);
        pi_unlock();
    }
    bool is_inherited = last_serial_of_parent > 0 && handle >> INDEX_BITS <= last_serial_of_parent;
    if (!is_open && !is_inherited)
        pi_note_unbalanced(1, "pi_region_stop() was given the handle of no open region");
}

void pi_region_stop(uint64_t handle)
{
    struct pi_thread *thread = handle ? pi_thread_enter() : NULL;
    if (!thread)
        return;
    stop_span(thread, handle);
    pi_thread_leave();
}

void pi_visit_open_spans(const struct pi_thread *thread,
                         void (*visit)(void *context, const struct pi_node *node, int64_t since),
                         void *context)
{
    pi_lock();
    for (size_t i = 0; i < span_count; i++)
        if (PI_LOAD(spans[i]->handle) && spans[i]->thread == thread)
            visit(context, spans[i]->node, spans[i]->start);
    pi_unlock();
}

void pi_spans_after_fork(void)
{
    span_count = 0;
    free_spans = NULL;
    last_serial_of_parent = last_serial;
}
