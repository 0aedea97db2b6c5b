/*
 * All threads run one kernel for a trial, and credit their work to the slots of a shared clock.
 * The best slot is the ceiling: other work can only lower a slot, and threads that take turns on
 * one CPU are not counted twice.
 */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): sched_setaffinity
#include "ceilings/trials.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"

#define SLOT PI_MS
#define SLOT_COUNT 6
/* The work between two readings of the clock. */
#define CHUNK_BYTES (2 * PI_MIB)
#define CHUNK_ROUNDS 2048
#define DOUBLE_COUNT (PI_ARITHMETIC_BYTES >> 3)
#define FLOAT_COUNT (PI_ARITHMETIC_BYTES >> 2)
#define HUGE_PAGE (2 * PI_MIB)
/* So small that the values stay as they are. */
#define GROWTH 0x1p-60F

enum kernel {
    GROW_DOUBLES = PI_FLOAT_64,
    GROW_FLOATS = PI_FLOAT_32,
    READ,
    UPDATE,
    ADD
};

struct trial {
    enum kernel kernel;
    size_t level;
};

struct crew {
    const struct pi_trial_plan *plan;
    struct pi_peak_rates *rates;
    struct worker *workers;
    struct trial trials[PI_FLOAT_TYPE_COUNT + 3 * PI_LEVEL_COUNT];
    size_t trial_count;
    pthread_mutex_t gate; /* Held while threads are started. */
    pthread_barrier_t barrier;
    _Atomic int64_t start; /* Of the trial: when its last thread was ready. */
    int64_t deadline;
    bool is_over;
};

struct worker {
    _Alignas(PI_KERNEL_ALIGNMENT) double doubles[DOUBLE_COUNT];
    float floats[FLOAT_COUNT];
    struct crew *crew;
    pthread_t thread;
    int64_t cpu;
    size_t sets[PI_LEVEL_COUNT];     /* Bytes. */
    size_t warm_ups[PI_LEVEL_COUNT]; /* Bytes. */
    size_t bytes;
    double *data;
    size_t positions[PI_LEVEL_COUNT];
    uint64_t sum; /* Of what was read, so that no compiler drops the reading. */
    int64_t busy_ns;
    int64_t elapsed_ns;
    /* Of the last trial, in operations or bytes. */
    double slots[SLOT_COUNT];
    double work;
    int64_t end;
};

/* Returns its operations or bytes, and adds the bytes of data that it passed to *passed. */
static double run_chunk(struct worker *worker, struct trial trial, size_t *passed)
{
    const struct pi_kernel_set *kernels = worker->crew->plan->kernels;
    if (trial.kernel == GROW_DOUBLES) {
        kernels->grow_doubles(worker->doubles, CHUNK_ROUNDS, GROWTH);
        return 2.0 * CHUNK_ROUNDS * DOUBLE_COUNT;
    }
    if (trial.kernel == GROW_FLOATS) {
        kernels->grow_floats(worker->floats, CHUNK_ROUNDS, GROWTH);
        return 2.0 * CHUNK_ROUNDS * FLOAT_COUNT;
    }
    size_t set = worker->sets[trial.level];
    size_t *position = &worker->positions[trial.level];
    size_t bytes = pi_min_size(set - *position, CHUNK_BYTES);
    size_t passes = set < CHUNK_BYTES ? CHUNK_BYTES / set : 1;
    double *data = worker->data + *position / sizeof *data;
    *position = (*position + bytes) % set;
    *passed += bytes * passes;
    if (trial.kernel == READ)
        worker->sum ^= kernels->read(data, bytes, passes);
    else
        (trial.kernel == UPDATE ? kernels->update : kernels->add)(data, bytes, passes);
    /* An update writes all that it reads, and an addition half. */
    return (double)(bytes * passes) * (trial.kernel == UPDATE ? 2 : trial.kernel == ADD ? 1.5 : 1);
}

/* Times are from the trial's start. */
static void credit(struct worker *worker, int64_t begin, int64_t end, double work)
{
    worker->work += work;
    for (int64_t slot = begin / SLOT; slot < SLOT_COUNT && slot * SLOT < end; slot++)
        worker->slots[slot] +=
            work *
            pi_share(pi_min(end, (slot + 1) * SLOT) - pi_max(begin, slot * SLOT), end - begin);
}

static void run_trial(struct worker *worker, struct trial trial)
{
    struct crew *crew = worker->crew;
    /* Until the caches hold what this kernel leaves in them, it would seem faster or slower. */
    size_t passed = 0;
    while (trial.kernel >= READ && passed < worker->warm_ups[trial.level])
        run_chunk(worker, trial, &passed);
    int64_t ready = pi_steady_time();
    for (int64_t known = crew->start;
         known < ready && !atomic_compare_exchange_weak(&crew->start, &known, ready);)
        continue;
    pthread_barrier_wait(&crew->barrier);
    memset(worker->slots, 0, sizeof worker->slots);
    worker->work = 0;
    int64_t start = crew->start;
    int64_t busy = pi_read_clock(CLOCK_THREAD_CPUTIME_ID);
    worker->end = pi_max(pi_steady_time() - start, 0);
    do {
        int64_t begin = worker->end;
        double work = run_chunk(worker, trial, &passed);
        worker->end = pi_max(pi_steady_time() - start, begin + 1);
        credit(worker, begin, worker->end, work);
    } while (worker->end < SLOT_COUNT * SLOT);
    worker->busy_ns += pi_read_clock(CLOCK_THREAD_CPUTIME_ID) - busy;
    worker->elapsed_ns += worker->end;
}

static void keep_best(struct crew *crew, struct trial trial)
{
    double slots[SLOT_COUNT] = {0};
    double work = 0;
    int64_t end = 0;
    for (size_t i = 0; i < crew->plan->cpu_count; i++) {
        for (size_t slot = 0; slot < SLOT_COUNT; slot++)
            slots[slot] += crew->workers[i].slots[slot];
        work += crew->workers[i].work;
        end = pi_max(end, crew->workers[i].end);
    }
    /* On a crowded machine, the threads may have missed every slot. */
    double rate = work / (double)end;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        rate = fmax(rate, slots[slot] / SLOT);
    struct pi_level_rates *level = &crew->rates->levels[trial.level];
    double *best = trial.kernel < READ ? &crew->rates->gflops[trial.kernel] : &level->gb_per_s;
    *best = fmax(*best, rate);
    if (trial.kernel == READ)
        level->read_gb_per_s = fmax(level->read_gb_per_s, rate);
}

/* Memory lies near the CPU that first writes it. Where binding is refused, the thread runs free. */
static void settle(struct worker *worker)
{
    cpu_set_t only[PI_MOST_CPUS / CPU_SETSIZE] = {0};
    CPU_SET_S((size_t)worker->cpu, sizeof only, only);
    sched_setaffinity(0, sizeof only, only);
    for (size_t i = 0; i < worker->bytes / sizeof *worker->data; i++)
        worker->data[i] = (double)i / 7;
    for (size_t i = 0; i < DOUBLE_COUNT; i++)
        worker->doubles[i] = (double)(i + 1) / 7;
    for (size_t i = 0; i < FLOAT_COUNT; i++)
        worker->floats[i] = (float)(i + 1) / 7;
}

/* The kernels take turns, so that a spell of other work spoils only some trials of each. */
static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->gate);
    pthread_mutex_unlock(&crew->gate);
    if (!crew->is_over)
        settle(worker);
    for (size_t done = 0; !crew->is_over; done++) {
        struct trial trial = crew->trials[done % crew->trial_count];
        run_trial(worker, trial);
        pthread_barrier_wait(&crew->barrier);
        if (worker == crew->workers) {
            keep_best(crew, trial);
            crew->is_over = done + 1 >= crew->trial_count && pi_steady_time() >= crew->deadline;
        }
        pthread_barrier_wait(&crew->barrier);
    }
    return NULL;
}

static void plan_level(struct crew *crew, size_t level)
{
    const struct pi_trial_plan *plan = crew->plan;
    struct pi_level_rates *rates = &crew->rates->levels[level];
    if (level < PI_MEMORY_LEVEL)
        rates->bytes = (double)pi_cache_bytes(plan->cpus, plan->cpu_count, level);
    for (size_t i = 0; i < plan->cpu_count; i++) {
        size_t set = pi_working_set(plan->cpus, plan->cpu_count, i, level, plan->most_bytes);
        if (set == 0)
            return;
        crew->workers[i].sets[level] = set;
        crew->workers[i].warm_ups[level] =
            level < PI_MEMORY_LEVEL ? 4 * set
                                    : 2 * pi_bytes_before(plan->cpus, plan->cpu_count, i, level);
    }
    for (struct worker *worker = crew->workers; worker < crew->workers + plan->cpu_count;
         worker++) {
        worker->bytes = worker->sets[level] > worker->bytes ? worker->sets[level] : worker->bytes;
        rates->working_set_bytes += (double)worker->sets[level];
    }
    for (enum kernel kernel = READ; kernel <= ADD; kernel++)
        crew->trials[crew->trial_count++] = (struct trial){kernel, level};
}

/* Returns an errno, or 0. Huge pages keep misses of the TLB out of the rates. */
static int start_worker(struct crew *crew, size_t index)
{
    struct worker *worker = &crew->workers[index];
    worker->crew = crew;
    worker->cpu = crew->plan->cpus[index].number;
    size_t bytes = (worker->bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    worker->data = aligned_alloc(HUGE_PAGE, bytes);
    if (!worker->data)
        return ENOMEM;
    madvise(worker->data, bytes, MADV_HUGEPAGE);
    return pthread_create(&worker->thread, NULL, work, worker);
}

static int run_crew(struct crew *crew)
{
    size_t count = crew->plan->cpu_count;
    int failure = pthread_barrier_init(&crew->barrier, NULL, (unsigned)count);
    if (failure)
        return failure;
    size_t started = 0;
    pthread_mutex_lock(&crew->gate);
    while (started < count && !(failure = start_worker(crew, started)))
        started++;
    crew->is_over = failure != 0;
    pthread_mutex_unlock(&crew->gate);
    while (started > 0)
        pthread_join(crew->workers[--started].thread, NULL);
    pthread_barrier_destroy(&crew->barrier);
    return failure;
}

struct pi_error *pi_run_trials(const struct pi_trial_plan *plan, struct pi_peak_rates *rates,
                               double *disturbance)
{
    *rates = (struct pi_peak_rates){0};
    size_t size = plan->cpu_count * sizeof(struct worker);
    struct crew crew = {.plan = plan,
                        .rates = rates,
                        .workers = aligned_alloc(_Alignof(struct worker), size),
                        .trials = {{.kernel = GROW_DOUBLES}, {.kernel = GROW_FLOATS}},
                        .trial_count = PI_FLOAT_TYPE_COUNT,
                        .gate = PTHREAD_MUTEX_INITIALIZER,
                        .deadline = pi_steady_time() + plan->duration_ns};
    if (!crew.workers)
        return pi_error_no_memory();
    memset(crew.workers, 0, size);
    for (size_t level = 0; level < PI_LEVEL_COUNT; level++)
        plan_level(&crew, level);
    int failure = run_crew(&crew);
    int64_t busy_ns = 0;
    int64_t elapsed_ns = 0;
    for (size_t i = 0; i < plan->cpu_count; i++) {
        busy_ns += crew.workers[i].busy_ns;
        elapsed_ns += crew.workers[i].elapsed_ns;
        free(crew.workers[i].data);
    }
    free(crew.workers);
    *disturbance = pi_share(pi_max(elapsed_ns - busy_ns, 0), elapsed_ns);
    return failure ? pi_error_create(PI_ERROR_LIMIT, "lower --threads or --max-memory",
                                     "cannot start %zu thread%s to measure with: %s",
                                     plan->cpu_count, pi_plural(plan->cpu_count), strerror(failure))
                   : NULL;
}
