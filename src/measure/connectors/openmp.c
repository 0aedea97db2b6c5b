/* An OMPT tool. The numbers and signatures are those of the OpenMP 5 specification. */
#include <dlfcn.h>
#include <string.h>

#include "measure/connectors/connector.h"

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7
};
enum {
    ON_SYNC_WAIT = 16,
    ON_WORK = 20,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27
};
enum {
    SCOPE_BEGIN = 1,
    SCOPE_END = 2
};
enum {
    TASK_INITIAL = 1,
    TASK_EXPLICIT = 4
};
enum {
    TASK_COMPLETE = 1,
    TASK_YIELD = 2,
    TASK_CANCEL = 3,
    TASK_DETACH = 4,
    TASK_SWITCH = 7
};
enum {
    SYNC_BARRIER = 1,
    SYNC_IMPLICIT = 2,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6
};
enum {
    SYNC_REDUCTION = 7,
    SYNC_END_OF_PARALLEL = 9,
    SYNC_END_OF_TEAMS = 10
};
enum {
    WORK_LOOP = 1,
    WORK_SECTIONS = 2,
    WORK_FIRST_SCHEDULE = 10,
    WORK_LAST_SCHEDULE = 13
};
enum {
    MUTEX_CRITICAL = 5,
    MUTEX_ORDERED = 7
};

/* The word that a tool keeps in a region or task: here a name, or NULL for an implicit task. */
struct data {
    const char *name;
};

enum label {
    PARALLEL,
    LOOP,
    SECTIONS,
    TASK
};

/* Keys of frames. An explicit task's is its data. */
static const char as_primary, as_worker, working, waiting, locking;
static atomic_bool has_started;

static const char *name_of(enum label label, const void *code)
{
    static const char *const labels[] = {"omp parallel", "omp loop", "omp sections", "omp task"};
    const struct pi_site *site = code ? pi_site_at(code, labels[label], label) : NULL;
    return site ? site->name : labels[label];
}

static bool is_innermost(const void *key)
{
    const struct pi_frame *frame = pi_frame_find(NULL);
    return frame && frame->key == key;
}

static void pop_if_innermost(const void *key)
{
    if (is_innermost(key))
        pi_frame_pop(key);
}

static void on_parallel_begin(struct data *task, const void *frame, struct data *parallel,
                              unsigned thread_count, int flags, const void *code)
{
    (void)task, (void)frame, (void)thread_count, (void)flags;
    parallel->name = name_of(PARALLEL, code);
}

static void on_implicit_task(int scope, struct data *parallel, struct data *task,
                             unsigned thread_count, unsigned index, int flags)
{
    (void)thread_count;
    if (flags & TASK_INITIAL)
        return;
    const void *key = index == 0 ? &as_primary : &as_worker;
    if (scope == SCOPE_BEGIN) {
        task->name = NULL;
        pi_frame_push(key, parallel && parallel->name ? parallel->name : name_of(PARALLEL, NULL));
    } else {
        pi_frame_pop(key);
    }
}

/* Under GCC's entry points, `single` never ends, and a loop may end only at its barrier. */
static void on_work(int kind, int scope, struct data *parallel, struct data *task, uint64_t count,
                    const void *code)
{
    (void)parallel, (void)task, (void)count;
    bool is_loop = kind == WORK_LOOP || (kind >= WORK_FIRST_SCHEDULE && kind <= WORK_LAST_SCHEDULE);
    if (!is_loop && kind != WORK_SECTIONS)
        return;
    pop_if_innermost(&working);
    if (scope == SCOPE_BEGIN)
        pi_frame_push(&working, name_of(is_loop ? LOOP : SECTIONS, code));
}

/*
 * A worker leaves a region's last barrier only when the next region begins. To count that wait
 * would charge the program's serial time to the region, so the worker's part ends on arrival.
 */
static bool is_last_barrier_of_worker(int kind, const void *code)
{
    return is_innermost(&as_worker) && (kind == SYNC_END_OF_PARALLEL || kind == SYNC_END_OF_TEAMS ||
                                        (kind == SYNC_IMPLICIT && !code));
}

static void on_sync_wait(int kind, int scope, struct data *parallel, struct data *task,
                         const void *code)
{
    (void)parallel, (void)task;
    if (scope == SCOPE_END) {
        pi_frame_pop(&waiting);
        return;
    }
    const char *name = kind == SYNC_TASKWAIT    ? "omp taskwait"
                       : kind == SYNC_TASKGROUP ? "omp taskgroup wait"
                       : kind == SYNC_REDUCTION ? "omp reduction"
                                                : "omp barrier";
    if (kind != SYNC_TASKWAIT && kind != SYNC_TASKGROUP)
        pop_if_innermost(&working);
    if (is_last_barrier_of_worker(kind, code)) {
        pi_frame_pop(&as_worker);
        name = NULL;
    }
    pi_frame_push(&waiting, name);
}

static void on_task_create(struct data *parent, const void *frame, struct data *task, int flags,
                           int has_dependences, const void *code)
{
    (void)parent, (void)frame, (void)has_dependences;
    task->name = flags & TASK_EXPLICIT ? name_of(TASK, code) : NULL;
}

/* A thread runs a task on top of the one that waits, or goes back to one beneath. */
static void on_task_schedule(struct data *prior, int status, struct data *next)
{
    if (status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH) {
        if (prior)
            pi_frame_pop(prior);
    } else if (next && (status == TASK_SWITCH || status == TASK_YIELD)) {
        if (next->name && !pi_frame_find(next))
            pi_frame_push(next, next->name);
        else if (prior && prior != next)
            pi_frame_pop(prior);
    }
}

/* Not locks: LLVM reports a failed omp_test_lock() as a wait that never ends. */
static void on_mutex_acquire(int kind, unsigned hint, unsigned method, uint64_t id,
                             const void *code)
{
    (void)hint, (void)method, (void)id, (void)code;
    if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
        pi_frame_push(&locking, kind == MUTEX_CRITICAL ? "omp critical wait" : "omp ordered wait");
}

static void on_mutex_acquired(int kind, uint64_t id, const void *code)
{
    (void)kind, (void)id, (void)code;
    pop_if_innermost(&locking);
}

typedef void (*any_function)(void);

static int start(any_function (*look_up)(const char *), int device, struct data *tool)
{
    (void)device, (void)tool;
    int (*set)(int, any_function) = (int (*)(int, any_function))look_up("ompt_set_callback");
    if (!set)
        return 0;
    set(ON_PARALLEL_BEGIN, (any_function)on_parallel_begin);
    set(ON_IMPLICIT_TASK, (any_function)on_implicit_task);
    set(ON_WORK, (any_function)on_work);
    set(ON_SYNC_WAIT, (any_function)on_sync_wait);
    set(ON_TASK_CREATE, (any_function)on_task_create);
    set(ON_TASK_SCHEDULE, (any_function)on_task_schedule);
    set(ON_MUTEX_ACQUIRE, (any_function)on_mutex_acquire);
    set(ON_MUTEX_ACQUIRED, (any_function)on_mutex_acquired);
    return 1;
}

static void finish(struct data *tool)
{
    (void)tool;
}

PI_EXPORT void *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static struct {
        int (*start)(any_function (*)(const char *), int, struct data *);
        void (*finish)(struct data *);
        struct data data;
    } tool = {start, finish, {NULL}};
    has_started = true;
    return pi_measure_is_on() ? &tool : NULL;
}

static int is_libgomp(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size, (void)data;
    return strncmp(basename(object->dlpi_name), "libgomp", strlen("libgomp")) == 0;
}

__attribute__((destructor)) static void explain_silence(void)
{
    if (!has_started && pi_measure_is_on() && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call") &&
        dl_iterate_phdr(is_libgomp, NULL))
        pi_measure_warn("OpenMP was not measured, since GCC's libgomp reports to no tool; the "
                        "connector openmp-gcc runs the program on LLVM's runtime instead");
}
