/*
 * Preloaded only where perf_event is not allowed. Each thread gets a timer on its own CPU time, so
 * the signal comes while it computes and interrupts no wait. The signal is SIGURG, which a process
 * ignores once it has reset its handlers or called exec().
 */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/sampling/timer_slots.h"

/* Of CPU time, between looks at whether snapshots are wanted. */
#define IDLE_PERIOD (20 * PI_MS)

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier)

static struct pi_timer_slots *shared;
static pthread_key_t ending;

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uintptr_t stack_start;
    uintptr_t stack_end;
    int64_t period; /* 0 without a timer. */
    int timer;
} own;

static void set_period(int64_t period)
{
    struct timespec time = {period / PI_SECOND, period % PI_SECOND};
    if (own.period != period)
        syscall(SYS_timer_settime, own.timer, 0, &(struct itimerspec){time, time}, NULL);
    own.period = period;
}

static struct pi_registers registers_of(const mcontext_t *machine)
{
#ifdef __aarch64__
    return (struct pi_registers){machine->pc, machine->sp, machine->regs[29], machine->regs[30]};
#else
    return (struct pi_registers){(uint64_t)machine->gregs[REG_RIP],
                                 (uint64_t)machine->gregs[REG_RSP],
                                 (uint64_t)machine->gregs[REG_RBP], 0};
#endif
}

static void fill(struct pi_timer_slot *slot, const ucontext_t *context)
{
    struct pi_snapshot *snapshot = &slot->snapshot;
    slot->process = getpid();
    slot->thread = (int32_t)syscall(SYS_gettid);
    snapshot->time = pi_steady_time();
    snapshot->registers = registers_of(&context->uc_mcontext);
    uintptr_t top = snapshot->registers.stack_pointer;
    /* Where a coroutine's stack ends is not known. */
    bool is_own = top >= own.stack_start && top < own.stack_end;
    snapshot->stack_size = is_own ? pi_min_size(own.stack_end - top, PI_STACK_BYTES) : 0;
    /* Not memcpy(), which a sanitizer in the job would check. */
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const volatile uint64_t *words = (const uint64_t *)top;
    for (size_t i = 0; i < snapshot->stack_size / sizeof *words; i++)
        ((uint64_t *)snapshot->stack)[i] = words[i];
}

static void take_snapshot(int number, siginfo_t *signal, void *context)
{
    (void)number;
    if (signal->si_code != SI_TIMER || !own.period)
        return;
    int saved_errno = errno;
    bool is_wanted = shared->is_wanted;
    set_period(is_wanted ? shared->period : IDLE_PERIOD);
    size_t slot = 0;
    for (; is_wanted && slot < PI_TIMER_SLOT_COUNT; slot++) {
        int state = PI_SLOT_FREE;
        if (atomic_compare_exchange_strong(&shared->states[slot], &state, PI_SLOT_FILLING)) {
            fill(&shared->slots[slot], context);
            shared->states[slot] = PI_SLOT_FULL;
            break;
        }
    }
    if (slot == PI_TIMER_SLOT_COUNT)
        shared->lost++;
    errno = saved_errno;
}

static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    own.period = 0;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &own.timer) == 0)
        set_period(shared->period);
}

static void end_timer(void *unused)
{
    (void)unused;
    bool has_timer = own.period != 0;
    own.period = 0;
    if (has_timer)
        syscall(SYS_timer_delete, own.timer);
}

struct start {
    void *(*function)(void *);
    void *argument;
};

static void *run_thread(void *allocated)
{
    struct start start = *(struct start *)allocated;
    free(allocated);
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        if (pthread_attr_getstack(&attributes, &stack, &size) == 0) {
            own.stack_start = (uintptr_t)stack;
            own.stack_end = own.stack_start + size;
        }
        pthread_attr_destroy(&attributes);
    }
    if (pthread_setspecific(ending, &own) == 0)
        start_timer();
    return start.function(start.argument);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int pthread_create(pthread_t *thread,
                                                          const pthread_attr_t *attributes,
                                                          void *(*function)(void *), void *argument)
{
    __typeof__(pthread_create) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = shared ? malloc(sizeof *start) : NULL;
    if (!start)
        return create(thread, attributes, function, argument);
    *start = (struct start){function, argument};
    int failure = create(thread, attributes, run_thread, start);
    if (failure)
        free(start);
    return failure;
}

/* On another host the path names some other file, or none. */
static struct pi_timer_slots *map_slots(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size != sizeof(struct pi_timer_slots))
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    struct pi_timer_slots *slots =
        mmap(NULL, sizeof *slots, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return slots != MAP_FAILED && slots->mark == PI_TIMER_MARK ? slots : NULL;
}

__attribute__((constructor)) static void begin(void)
{
    int saved_errno = errno;
    const char *path = getenv(PI_RECORD_TIMER);
    struct sigaction action;
    if (path && sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
        pthread_key_create(&ending, end_timer) == 0 && (shared = map_slots(path))) {
        action =
            (struct sigaction){.sa_sigaction = take_snapshot, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigaction(SIGURG, &action, NULL);
        /* The kernel maps nothing else so close below the main stack. */
        own.stack_end = (uintptr_t)__libc_stack_end;
        own.stack_start = own.stack_end - 64 * PI_MIB;
        pthread_atfork(NULL, NULL, start_timer);
        start_timer();
    }
    errno = saved_errno;
}
