/* What a call involves besides the clock: components, listeners and the timeline. */
#ifndef PI_MEASURE_CALLS_H
#define PI_MEASURE_CALLS_H

#include "measure/thread.h"

#define PI_MOST_LISTENERS 16
#define PI_UNNAMED "(unnamed)"

struct pi_call {
    int64_t start_ns; /* CLOCK_MONOTONIC. A snapshot reads it. */
    uint64_t number;
    int thread_id;
    unsigned listener_count; /* Those that were told of its beginning, and not yet of its end. */
    uint64_t components;
    struct pi_component_reading *readings; /* One for each component, by rising id. */
    size_t reading_capacity;
    uint64_t notes[PI_MOST_LISTENERS];
};

/* `more` is a list of components for this call, or NULL. False if the clock is all it needs. */
bool pi_call_begin(struct pi_thread *thread, struct pi_call *call, const struct pi_node *node,
                   const char *more, uint64_t number);
/* Components are stopped only in the thread that started them. */
void pi_call_end(struct pi_thread *thread, struct pi_call *call, struct pi_node *node,
                 bool is_same_thread);
/* Release what its components hold, and record nothing. */
void pi_call_abandon(struct pi_thread *thread, struct pi_call *call);

/* pi_call_begin() with the node's own call. Returns the node's new state. */
enum pi_node_state pi_node_begin_call(struct pi_thread *thread, struct pi_node *node,
                                      const char *more, uint64_t number);

void pi_collect_late_values(struct pi_thread *thread, enum pi_collect_mode mode);
void pi_close_components(struct pi_thread *thread);

/* One component, however it is defined. stop() gives NAN for a value that comes late. */
void pi_component_start(const struct pi_component *component, void *state,
                        struct pi_component_reading *reading);
double pi_component_stop(const struct pi_component *component, void *state,
                         struct pi_component_reading *reading, int64_t wall_ns);
/* Returns why it failed, or NULL. */
const char *pi_component_open(const struct pi_component *component, void **state);

void pi_listeners_begin(struct pi_call *call, const struct pi_node *node);
void pi_listeners_end(struct pi_call *call, const struct pi_node *node, int64_t end_ns);
void pi_listeners_count(const char *name, double amount);
/* Only the first call does anything. */
void pi_listeners_finish(void);

#endif
