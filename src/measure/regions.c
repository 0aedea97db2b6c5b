/* Nested regions. A wall-time pair takes no lock, no atomic operation and at most two strcmp(). */
#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "measure/calls.h"
#include "measure/selection.h"
#include "measure/ticks.h"

PI_INLINE bool has_name(const struct pi_node *node, const char *name)
{
    return name == node->static_name || strcmp(name, node->name) == 0;
}

/* Programs repeat themselves, so the sibling that came next last time is tried before the table. */
PI_INLINE struct pi_node *next_node(struct pi_thread *thread, const char *name)
{
    struct pi_node *parent = thread->current;
    struct pi_node *last = parent->last_child;
    if (last && has_name(last->successor, name))
        return parent->last_child = last->successor;
    struct pi_node *node = pi_find_node(thread, parent, PI_NODE_NESTED, name);
    if (node && last)
        last->successor = node;
    return parent->last_child = node;
}

PI_INLINE void start_clock(struct pi_thread *thread, struct pi_node *node, enum pi_node_state state)
{
    node->state = state;
    thread->current = node;
    PI_STORE(node->tally.open_since, pi_ticks());
}

PI_INLINE void stop_clock(struct pi_node *node, int64_t now)
{
    pi_tally_add(&node->tally, (double)pi_max(now - node->tally.open_since, 0));
}

static uint64_t *skipped_word(struct pi_thread *thread, const char *name, uint64_t *bit)
{
    uint64_t hash = pi_hash_bytes(name, strlen(name));
    *bit = UINT64_C(1) << hash % 64;
    return &thread->skipped_names[hash / 64 % PI_COUNT(thread->skipped_names)];
}

static void skip(struct pi_thread *thread, const char *name)
{
    uint64_t bit = 0;
    uint64_t *word = skipped_word(thread, name, &bit);
    *word |= bit;
    thread->skipped_depth++;
    thread->detours |= PI_DETOUR_SKIPPING;
    if (!pi_is_paused())
        PI_ADD(pi_toolkit.losses.dropped_regions, 1);
}

static void stop_skipping(struct pi_thread *thread)
{
    thread->skipped_depth = 0;
    thread->detours &= ~(unsigned)PI_DETOUR_SKIPPING;
    memset(thread->skipped_names, 0, sizeof thread->skipped_names);
}

static bool ends_skipped_region(struct pi_thread *thread, const char *name)
{
    uint64_t bit = 0;
    const uint64_t *word = name && thread->skipped_depth ? skipped_word(thread, name, &bit) : NULL;
    if (thread->skipped_depth == 0 || (word && !(*word & bit)))
        return false;
    if (--thread->skipped_depth == 0)
        stop_skipping(thread);
    return true;
}

__attribute__((noinline)) static void begin_in_full(const char *name, const char *components)
{
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return;
    name = name ? name : PI_UNNAMED;
    struct pi_node *node = thread->skipped_depth ? NULL : next_node(thread, name);
    if (!node) {
        skip(thread, name);
    } else if (pi_is_paused()) {
        node->state = PI_NODE_MUTED;
        thread->current = node;
    } else {
        start_clock(thread, node, pi_node_begin_call(thread, node, components, 0));
    }
    pi_thread_leave();
}

PI_INLINE void begin(const char *name, bool is_static)
{
    struct pi_thread *thread = pi_local.thread;
    if (PI_UNLIKELY(!thread || !name || pi_local.is_inside ||
                    (__atomic_load_n(&pi_toolkit.detours, __ATOMIC_RELAXED) | thread->detours))) {
        begin_in_full(name, NULL);
        return;
    }
    pi_set_inside(true);
    struct pi_node *node = next_node(thread, name);
    if (PI_UNLIKELY(!node || node->components)) {
        pi_set_inside(false);
        begin_in_full(name, NULL);
        return;
    }
    if (is_static)
        node->static_name = name;
    start_clock(thread, node, PI_NODE_PLAIN);
    pi_set_inside(false);
}

void(pi_region_begin)(const char *name)
{
    begin(name, false);
}

void pi_region_begin_static(const char *name)
{
    begin(name, true);
}

void pi_region_begin_with(const char *name, const char *components)
{
    begin_in_full(name, components);
}

/* True if the call was being recorded. */
static bool close_innermost(struct pi_thread *thread, int64_t now)
{
    struct pi_node *node = thread->current;
    thread->current = node->parent;
    if (node->state != PI_NODE_MUTED)
        stop_clock(node, now);
    if (node->state == PI_NODE_DETAILED)
        pi_call_end(thread, node->call, node, true);
    return node->state != PI_NODE_MUTED;
}

uint64_t pi_close_regions_inside(struct pi_thread *thread, const struct pi_node *ancestor)
{
    uint64_t closed = 0;
    int64_t now = pi_ticks();
    stop_skipping(thread);
    while (thread->current != ancestor)
        closed += close_innermost(thread, now);
    return closed;
}

void pi_note_unbalanced(uint64_t count, const char *format, ...)
{
    if (PI_ADD(pi_toolkit.losses.unbalanced, count) > 0)
        return;
    char what[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    pi_warn("%s. Further unbalanced regions are only counted.", what);
}

static void end_named(struct pi_thread *thread, const char *name)
{
    int64_t now = pi_ticks();
    struct pi_node *innermost = thread->current;
    struct pi_node *node = innermost;
    while (name && node->parent && !has_name(node, name))
        node = node->parent;
    if (!node->parent) {
        pi_note_unbalanced(1, "region '%.200s' was ended, but is not open in this thread",
                           name ? name : PI_UNNAMED);
        return;
    }
    uint64_t left_open = thread->skipped_depth + (uint64_t)(innermost->depth - node->depth);
    if (left_open > 0) {
        pi_close_regions_inside(thread, node);
        now = pi_ticks();
    }
    close_innermost(thread, now);
    if (left_open > 0)
        pi_note_unbalanced(left_open,
                           "region '%.200s' was ended while '%.200s' was open, and ended it too",
                           node->name, node == innermost ? "a dropped region" : innermost->name);
}

__attribute__((noinline)) static void end_in_full(const char *name)
{
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return;
    if (!ends_skipped_region(thread, name))
        end_named(thread, name);
    pi_thread_leave();
}

void(pi_region_end)(const char *name)
{
    struct pi_thread *thread = pi_local.thread;
    if (PI_UNLIKELY(!thread || pi_local.is_inside || thread->current->state != PI_NODE_PLAIN ||
                    thread->skipped_depth)) {
        end_in_full(name);
        return;
    }
    pi_set_inside(true);
    int64_t now = pi_ticks();
    struct pi_node *node = thread->current;
    if (PI_UNLIKELY(name && !has_name(node, name))) {
        pi_set_inside(false);
        end_in_full(name);
        return;
    }
    thread->current = node->parent;
    stop_clock(node, now);
    pi_set_inside(false);
}
