/* The hot path: threads fill one half of a buffer while the sink's thread writes the other. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/intern.h"
#include "record/sink_parts.h"

/* Pages are touched only as far as a half has ever been filled. */
#define HALF_ENTRIES ((size_t)256 * 1024)
#define MOST_TEXT_BYTES (64 * PI_MIB)
#define LONGEST_TEXT (16 * PI_KIB)

atomic_bool pi_sink_captures;

static struct {
    pthread_mutex_t lock;
    struct pi_entry *memory;
    struct pi_entry *filling;
    size_t count;
    bool is_open;
    uint64_t lost_events;
    int64_t step_start; /* 0 unless the step began during this capture. */
    uint32_t step;
    struct pi_launched_rank suggested_place;
    size_t device_count;
    struct pi_sink_device devices[PI_MOST_SINK_DEVICES];
} buffer = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct pi_strings texts;
static pthread_once_t texts_once = PTHREAD_ONCE_INIT;
static bool has_texts;

static _Thread_local int32_t own_thread;

int32_t pi_sink_thread(void)
{
    if (PI_UNLIKELY(!own_thread))
        own_thread = (int32_t)syscall(SYS_gettid);
    return own_thread;
}

uint32_t pi_sink_new_correlation(void)
{
    /* The upper half, since CUPTI counts from 1. */
    static _Atomic uint32_t count;
    return (UINT32_C(1) << 31) + atomic_fetch_add(&count, 1) % (UINT32_MAX / 2);
}

static void init_texts(void)
{
    has_texts = pi_strings_init(&texts);
}

const char *pi_sink_keep(const char *text)
{
    pthread_once(&texts_once, init_texts);
    const char *kept = NULL;
    if (text && has_texts && texts.bytes < MOST_TEXT_BYTES)
        kept = pi_strings_add(&texts, text, strnlen(text, LONGEST_TEXT)).text;
    return kept ? kept : "(unnamed)";
}

/* With the lock held. NULL if there is no room. */
static struct pi_entry *claim(enum pi_entry_kind kind, const struct pi_sink_message *message)
{
    size_t count = message ? 2 : 1;
    if (!buffer.is_open || buffer.count + count > HALF_ENTRIES) {
        buffer.lost_events += buffer.is_open;
        return NULL;
    }
    struct pi_entry *entry = buffer.filling + buffer.count;
    buffer.count += count;
    entry->kind = kind;
    if (message)
        entry[1] = (struct pi_entry){.kind = PI_ENTRY_MESSAGE, .message = *message};
    return entry;
}

void pi_sink_add_span(const struct pi_sink_span *span)
{
    int32_t thread = span->thread ? span->thread : pi_sink_thread();
    pthread_mutex_lock(&buffer.lock);
    struct pi_entry *entry = claim(PI_ENTRY_SPAN, span->message);
    if (entry) {
        entry->span = *span;
        entry->span.thread = thread;
    }
    pthread_mutex_unlock(&buffer.lock);
}

void pi_sink_add_activity(const struct pi_sink_activity *activity)
{
    pthread_mutex_lock(&buffer.lock);
    struct pi_entry *entry = claim(PI_ENTRY_ACTIVITY, activity->message);
    if (entry)
        entry->activity = *activity;
    pthread_mutex_unlock(&buffer.lock);
}

void pi_sink_mark_step(void)
{
    struct pi_sink_span step = {.thread = pi_sink_thread()};
    pthread_mutex_lock(&buffer.lock);
    step.start = buffer.step_start;
    step.end = buffer.step_start = pi_sink_is_capturing() ? pi_sink_now() : 0;
    step.correlation = buffer.step++;
    struct pi_entry *entry = step.start && step.end ? claim(PI_ENTRY_STEP, NULL) : NULL;
    if (entry)
        entry->span = step;
    pthread_mutex_unlock(&buffer.lock);
}

void pi_sink_add_step(int64_t start, int64_t end, uint32_t number)
{
    struct pi_sink_span step = {
        .start = start, .end = end, .correlation = number, .thread = pi_sink_thread()};
    pthread_mutex_lock(&buffer.lock);
    struct pi_entry *entry = claim(PI_ENTRY_STEP, NULL);
    if (entry)
        entry->span = step;
    pthread_mutex_unlock(&buffer.lock);
}

void pi_sink_count_lost(uint64_t count)
{
    pthread_mutex_lock(&buffer.lock);
    buffer.lost_events += count;
    pthread_mutex_unlock(&buffer.lock);
}

void pi_sink_describe_device(const struct pi_sink_device *device)
{
    pthread_mutex_lock(&buffer.lock);
    size_t at = 0;
    while (at < buffer.device_count && buffer.devices[at].id != device->id)
        at++;
    if (at < PI_MOST_SINK_DEVICES) {
        buffer.devices[at] = *device;
        buffer.device_count += at == buffer.device_count;
    }
    pthread_mutex_unlock(&buffer.lock);
}

void pi_sink_suggest_rank(int32_t rank, int32_t world_size)
{
    pthread_mutex_lock(&buffer.lock);
    if (rank >= 0 && world_size > buffer.suggested_place.count)
        buffer.suggested_place = (struct pi_launched_rank){rank, world_size};
    pthread_mutex_unlock(&buffer.lock);
}

bool pi_open_buffer(void)
{
    if (!buffer.memory) {
        void *memory = mmap(NULL, 2 * HALF_ENTRIES * sizeof(struct pi_entry),
                            PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return false;
        buffer.memory = memory;
    }
    pthread_mutex_lock(&buffer.lock);
    buffer.filling = buffer.memory;
    buffer.count = 0;
    buffer.lost_events = 0;
    buffer.step_start = 0;
    buffer.is_open = true;
    pthread_mutex_unlock(&buffer.lock);
    return true;
}

void pi_close_buffer(void)
{
    pthread_mutex_lock(&buffer.lock);
    buffer.is_open = false;
    pthread_mutex_unlock(&buffer.lock);
}

void pi_take_harvest(struct pi_harvest *harvest)
{
    pthread_mutex_lock(&buffer.lock);
    harvest->entries = buffer.filling;
    harvest->count = buffer.count;
    harvest->lost_events = buffer.lost_events;
    harvest->suggested_place = buffer.suggested_place;
    harvest->device_count = buffer.device_count;
    memcpy(harvest->devices, buffer.devices, sizeof buffer.devices);
    buffer.filling = buffer.memory + (buffer.filling == buffer.memory ? HALF_ENTRIES : 0);
    buffer.count = 0;
    pthread_mutex_unlock(&buffer.lock);
}

void pi_forget_buffer(void)
{
    pthread_mutex_init(&buffer.lock, NULL);
    buffer.is_open = false;
    own_thread = 0;
    /* A thread that no longer exists may have been adding a text. The old ones stay valid. */
    if (has_texts) {
        if (pthread_mutex_trylock(&texts.lock) == 0)
            pthread_mutex_unlock(&texts.lock);
        else
            init_texts();
    }
}
