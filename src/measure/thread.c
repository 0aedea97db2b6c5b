#include "measure/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "measure/calls.h"
#include "measure/snapshots.h"

/* Later threads take over the trees of ended ones, so memory follows the most alive at once. */
#define THREADS_KEPT_APART 256

_Thread_local struct pi_local pi_local __attribute__((tls_model("initial-exec")));

/* Changed under the lock. */
static struct {
    struct pi_thread *first, *last;
    struct pi_thread *vacant;
    int count;
    int alive;
} threads;

static pthread_key_t key;
static bool has_key;

bool pi_measure_enter(void)
{
    if (pi_local.is_inside)
        return false;
    pi_set_inside(true);
    return true;
}

void pi_measure_leave(void)
{
    pi_set_inside(false);
}

struct pi_thread *pi_first_thread(void)
{
    return PI_LOAD(threads.first);
}

bool pi_any_thread_lives(void)
{
    return PI_LOAD(threads.alive) > 0;
}

void pi_thread_settle(struct pi_thread *thread, const char *occasion)
{
    const char *innermost = thread->current->name;
    uint64_t closed = pi_close_regions_inside(thread, thread->root);
    if (closed > 0)
        pi_note_unbalanced(closed, "region '%.200s' was still open at %s, and was ended there",
                           innermost, occasion);
    if (thread->step && thread->step->state == PI_NODE_DETAILED)
        pi_call_abandon(thread, thread->step->call);
    thread->step = NULL;
    pi_collect_late_values(thread, PI_COLLECT_WAIT);
}

static void end_thread(void *unused)
{
    (void)unused;
    struct pi_thread *thread = pi_local.thread;
    pi_set_inside(true); /* For good: what later destructors do is not measured. */
    pi_local.thread = NULL;
    if (!thread)
        return;
    pi_thread_settle(thread, "the end of its thread");
    pi_close_components(thread);
    pi_lock();
    PI_STORE(threads.alive, threads.alive - 1);
    if (thread->number >= THREADS_KEPT_APART) {
        thread->next_vacant = threads.vacant;
        threads.vacant = thread;
    }
    pi_unlock();
}

/* The first block is outside the limit, so that even a late thread can record a few regions. */
static struct pi_thread *add_thread(void)
{
    struct pi_pool pool = {0};
    struct pi_thread *thread = pi_pool_allocate(&pool, sizeof *thread);
    if (!thread)
        return NULL;
    thread->pool = pool;
    if (!pi_tree_create(thread))
        return NULL;
    thread->pool.is_limited = true;
    thread->number = threads.count++;
    if (threads.last)
        PI_STORE(threads.last->next, thread);
    else
        PI_STORE(threads.first, thread);
    threads.last = thread;
    return thread;
}

/* In a forked child, the regions that the parent had open keep the path but are not recorded. */
static void inherit(struct pi_thread *thread, const struct pi_node *innermost)
{
    for (int depth = 0; depth <= innermost->depth; depth++) {
        const struct pi_node *theirs = innermost;
        while (theirs->depth > depth)
            theirs = theirs->parent;
        struct pi_node *ours = pi_find_node(thread, thread->current, PI_NODE_NESTED, theirs->name);
        if (!ours)
            return;
        thread->current = ours;
    }
}

static struct pi_thread *begin_thread(void)
{
    pi_lock();
    has_key = has_key || pthread_key_create(&key, end_thread) == 0;
    bool is_watched = has_key;
    struct pi_thread *vacant = threads.vacant;
    struct pi_thread *thread = vacant ? vacant : add_thread();
    if (vacant)
        threads.vacant = vacant->next_vacant;
    if (thread)
        PI_STORE(threads.alive, threads.alive + 1);
    pi_unlock();
    if (!thread)
        return NULL;
    if (vacant)
        pi_tree_pass_on(thread);
    PI_STORE(thread->tenant, thread->tenant + 1);
    PI_STORE(thread->id, (int)syscall(SYS_gettid));
    thread->detours = 0;
    thread->push_count = 0;
    thread->step_count = 0;
    if (is_watched)
        pthread_setspecific(key, thread);
    if (pi_local.inherited)
        inherit(thread, pi_local.inherited);
    pi_local.inherited = NULL;
    pi_snapshots_keep_running();
    return thread;
}

struct pi_thread *pi_thread_enter(void)
{
    if (!pi_measure_is_on() || !pi_measure_enter())
        return NULL;
    pi_local.saved_errno = errno;
    if (!pi_local.thread && pi_toolkit_start()) {
        pi_local.thread = begin_thread();
        if (!pi_local.thread)
            pi_measure_warn("a thread is not measured, for lack of memory.");
    }
    if (!pi_local.thread)
        pi_thread_leave();
    return pi_local.thread;
}

void pi_thread_leave(void)
{
    errno = pi_local.saved_errno;
    pi_set_inside(false);
}

/* The parent's trees are left untouched, so a fork costs the same however large they are. */
void pi_threads_after_fork(void)
{
    threads = (__typeof__(threads)){0};
    if (pi_local.thread)
        pi_local.inherited = pi_local.thread->current;
    pi_local.thread = NULL;
}
