/* Each thread's call tree. Only its thread changes it, and a snapshot reads it with no lock. */
#ifndef PI_MEASURE_THREAD_H
#define PI_MEASURE_THREAD_H

#include "measure/pool.h"
#include "measure/process.h"

#define PI_MOST_COMPONENTS 64 /* In use in one process. A set of them is a mask of their ids. */
#define PI_MOST_PUSHES 16

enum pi_node_kind {
    PI_NODE_NESTED = PI_REGION_NESTED,
    PI_NODE_OVERLAPPING = PI_REGION_OVERLAPPING,
    PI_NODE_STEP = PI_REGION_STEP,
    PI_NODE_COUNTER,
    PI_NODE_LIST, /* Not measured: it remembers which components its name lists. */
};

/* Recursion makes new nodes, so a nested node has at most one call in progress. */
enum pi_node_state {
    PI_NODE_MUTED, /* The call is not recorded: it began in a pause, or before a fork. */
    PI_NODE_PLAIN,
    PI_NODE_DETAILED, /* `call` is in use. */
};

/* One component's values at one node. */
struct pi_probe {
    struct pi_probe *next;
    unsigned component;
    struct pi_tally tally;
};

struct pi_node {
    struct pi_node *parent;
    struct pi_node *last_child; /* The one entered last. */
    struct pi_node *successor;  /* The sibling that followed this one last time. */
    const char *static_name;    /* An address that is known to hold this name, or NULL. */
    uint64_t components;        /* That this region always has. */
    enum pi_node_state state;
    enum pi_node_kind kind;
    struct pi_tally tally; /* Of ticks, or of a counter's amounts. */

    struct pi_node *next_made; /* So parents come first. */
    struct pi_node *next_in_bucket;
    uint64_t hash;
    uint32_t index;
    int depth;
    uint64_t tenant;       /* The last of the tree's threads to come here. */
    uint64_t tenant_count; /* How many have. */
    struct pi_call *call;
    struct pi_probe *probes;
    char name[];
};

struct pi_thread {
    struct pi_node *current;
    unsigned detours;
    uint64_t skipped_depth;    /* Open regions that were dropped, all inside `current`. */
    uint64_t skipped_names[4]; /* A Bloom filter of their names. */

    struct pi_node *root, *newest;
    struct pi_node **buckets;
    size_t bucket_count;
    struct pi_pool pool;

    struct pi_thread *next;
    struct pi_thread *next_vacant;
    int number;
    int id;          /* The kernel's. */
    uint64_t tenant; /* From 1. A tree passes to a later thread once many have ended. */

    struct pi_node *step; /* The one in progress, or NULL. */
    int64_t step_start;   /* Ticks. */
    uint64_t step_count;

    uint64_t pushed[PI_MOST_PUSHES];
    size_t push_count;
    uint64_t opened, failed; /* Components. */
    uint64_t timers;         /* Those that would measure the reading of the others. */
    void *states[PI_MOST_COMPONENTS];
    struct pi_late_queue *late;

    struct pi_pool timeline_pool;
    struct pi_timeline_entry *first_entry, *last_entry;
};

struct pi_local {
    struct pi_thread *thread;
    struct pi_node *inherited; /* Where the parent's thread was when it forked. */
    int saved_errno;
    bool is_inside;
};

/* This model needs no call, and so no allocation, on a thread's first use. */
extern _Thread_local struct pi_local pi_local
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* The fences are for a signal handler that has regions of its own. */
PI_INLINE void pi_set_inside(bool is_inside)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    pi_local.is_inside = is_inside;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Go inside, starting whatever has not started. NULL, and not inside, if the call is ignored. */
struct pi_thread *pi_thread_enter(void);
/* Restores errno too. */
void pi_thread_leave(void);

/* Follow `next` with PI_LOAD(). */
struct pi_thread *pi_first_thread(void);
bool pi_any_thread_lives(void);

/* Close what is open, and wait for late values. `occasion` is for the warning. */
void pi_thread_settle(struct pi_thread *thread, const char *occasion);

void pi_threads_after_fork(void);

/* Nodes. */

bool pi_tree_create(struct pi_thread *thread);
/* Prepare it for its next thread. */
void pi_tree_pass_on(struct pi_thread *thread);
/* Makes the child if it is new. NULL past the limit of depth or memory. Keeps errno. */
struct pi_node *pi_find_node(struct pi_thread *thread, struct pi_node *parent,
                             enum pi_node_kind kind, const char *name);

/* Regions. */

/* End the calls in progress up to `ancestor`, which stays. Returns how many were being recorded. */
uint64_t pi_close_regions_inside(struct pi_thread *thread, const struct pi_node *ancestor);
/* Count it, with a warning the first time. */
void pi_note_unbalanced(uint64_t count, const char *format, ...) PI_PRINTF(2, 3);

/* Calls `visit` under the lock, for each overlapping region that is open. */
void pi_visit_open_spans(const struct pi_thread *thread,
                         void (*visit)(void *context, const struct pi_node *node, int64_t since),
                         void *context);
void pi_spans_after_fork(void);

/* What pi_counter_describe() was told; "" otherwise. */
struct pi_metric pi_counter_metric(const char *name);

#endif
