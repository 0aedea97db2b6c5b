/* Each thread's stack of the regions that a connector has open. */
#include <pthread.h>
#include <sys/mman.h>

#include "measure/connectors/connector.h"

#define MOST_FRAMES 16384

/* Mapped, since thread-local storage comes out of the program's stacks. */
struct stack {
    size_t count;
    size_t excess; /* Pushed past the limit. */
    struct pi_frame frames[MOST_FRAMES];
};

static _Thread_local struct stack *own;
static pthread_key_t ending;
static bool has_key;

static void release(void *stack)
{
    own = NULL;
    munmap(stack, sizeof(struct stack));
}

static void make_key(void)
{
    has_key = pthread_key_create(&ending, release) == 0;
}

static struct stack *make_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool has_entered = pi_measure_enter();
    pthread_once(&once, make_key);
    void *memory = has_key ? mmap(NULL, sizeof(struct stack), PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                           : MAP_FAILED;
    if (memory != MAP_FAILED) {
        own = memory;
        pthread_setspecific(ending, memory);
    }
    if (has_entered)
        pi_measure_leave();
    return own;
}

struct pi_frame *pi_frame_push(const void *key, const char *name)
{
    struct stack *stack = own ? own : make_stack();
    if (!stack)
        return NULL;
    if (stack->count == MOST_FRAMES) {
        stack->excess++;
        return NULL;
    }
    /* Taken before it is filled, in case a signal's handler pushes too. */
    struct pi_frame *frame = &stack->frames[stack->count++];
    atomic_signal_fence(memory_order_seq_cst);
    *frame = (struct pi_frame){key, name, 0};
    if (name)
        pi_region_begin_static(name);
    return frame;
}

struct pi_frame *pi_frame_find(const void *key)
{
    struct stack *stack = own;
    for (size_t i = stack && !stack->excess ? stack->count : 0; i-- > 0;)
        if (!key || stack->frames[i].key == key)
            return &stack->frames[i];
    return NULL;
}

void pi_frame_pop(const void *key)
{
    struct stack *stack = own;
    if (!stack)
        return;
    const struct pi_frame *last = pi_frame_find(key);
    if (stack->excess)
        stack->excess--;
    while (last && &stack->frames[stack->count] > last) {
        const char *name = stack->frames[stack->count - 1].name;
        if (name)
            pi_region_end(name);
        stack->count--;
    }
}
