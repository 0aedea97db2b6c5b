/* NVTX ranges. Each library that has NVTX compiled in attaches by itself, as NVTX_INJECTION64_PATH
 * tells it. The ranges are kept only while another collector has a capture under way. */
#include <pthread.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/text.h"
#include "record/cuda/nccl.h"
#include "record/protocol.h"

#define EXPORTED __attribute__((visibility("default")))
#define DEEPEST 64
#define MOST_STARTED 32
#define LONGEST_WIDE_NAME 512

/* The handles of domains and of registered strings are their kept texts. */
struct range {
    const char *domain; /* NULL for the default one. */
    const char *name;   /* NULL if it is not worth knowing. */
    int64_t start;      /* 0 if no capture was under way. */
    uint64_t id;        /* Of one that was started, not pushed. */
    bool has_message;
    struct pi_sink_message message;
};

/* A thread's open ranges. Too large for thread-local storage, which every thread would pay for. */
struct ranges {
    struct range pushed[DEEPEST];
    size_t depth; /* It may exceed DEEPEST. */
    struct range started[MOST_STARTED];
    size_t started_count;
};

static pthread_key_t key;
static bool has_key;

static const char *_Atomic nccl_domain;
static atomic_bool counts_steps;

static void make_key(void)
{
    has_key = pthread_key_create(&key, free) == 0;
}

/* NULL if memory runs out. */
static struct ranges *own_ranges(void)
{
    struct ranges *own = pthread_getspecific(key);
    if (!own && (own = calloc(1, sizeof *own)) && pthread_setspecific(key, own) != 0) {
        free(own);
        return NULL;
    }
    return own;
}

static const char *keep_wide(const wchar_t *wide)
{
    char text[LONGEST_WIDE_NAME + 5];
    size_t length = 0;
    for (; wide && *wide && length < LONGEST_WIDE_NAME; wide++)
        length += pi_utf8_encode(
            (uint32_t)*wide < 0x110000 ? (uint32_t)*wide : PI_REPLACEMENT_CHARACTER, text + length);
    text[length] = '\0';
    return pi_sink_keep(text);
}

static bool is_nccl(const char *domain)
{
    return domain && domain == nccl_domain;
}

static const char *name_of(const struct pi_nvtx_attributes *attributes)
{
    switch (attributes ? attributes->message_type : 0) {
    case PI_NVTX_MESSAGE_TYPE_ASCII: return pi_sink_keep(attributes->message);
    case PI_NVTX_MESSAGE_TYPE_UNICODE: return keep_wide(attributes->message);
    case PI_NVTX_MESSAGE_TYPE_REGISTERED: return attributes->message;
    default: return NULL;
    }
}

/* "step", "step 12" or "step_12". */
static bool is_step(const char *name)
{
    return name && pi_starts_with(name, "step") && !name[4 + strspn(name + 4, " _#:0123456789")];
}

static struct range open_range(const char *domain, const struct pi_nvtx_attributes *attributes)
{
    struct range range = {.domain = domain};
    bool captures = pi_sink_is_capturing();
    if (captures || is_nccl(domain))
        range.name = name_of(attributes);
    if (range.name && is_nccl(domain)) {
        bool has_payload =
            attributes->payload_type == PI_NVTX_PAYLOAD_TYPE_EXT && attributes->payload_count > 0;
        range.has_message = pi_describe_nccl_call(
            range.name, has_payload ? attributes->payloads : NULL, &range.message);
    }
    if (counts_steps && is_step(range.name))
        pi_sink_mark_step();
    range.start = captures ? pi_sink_now() : 0;
    return range;
}

static void close_range(const struct range *range)
{
    if (range->start && range->name && pi_sink_is_capturing())
        pi_sink_add_span(
            &(struct pi_sink_span){.name = range->name,
                                   .start = range->start,
                                   .end = pi_sink_now(),
                                   .kind = PI_SINK_RANGE,
                                   .message = range->has_message ? &range->message : NULL});
}

static int push_in(const char *domain, const struct pi_nvtx_attributes *attributes)
{
    struct ranges *own = own_ranges();
    if (!own)
        return -1;
    if (own->depth < DEEPEST)
        own->pushed[own->depth] = open_range(domain, attributes);
    else if (pi_sink_is_capturing())
        pi_sink_count_lost(1);
    return (int)own->depth++;
}

/* Each domain has a stack of its own, so the last range of this one may lie below others. */
static int pop_with(const char *domain, const struct pi_nvtx_payload *payloads, size_t count)
{
    struct ranges *own = own_ranges();
    if (!own)
        return -1;
    if (own->depth > DEEPEST)
        return (int)--own->depth;
    size_t at = own->depth;
    while (at > 0 && own->pushed[at - 1].domain != domain)
        at--;
    if (at == 0)
        return -1;
    struct range *range = &own->pushed[at - 1];
    if (count > 0 && range->name && is_nccl(domain))
        pi_note_nccl_call(range->name, payloads);
    close_range(range);
    memmove(range, range + 1, (own->depth - at) * sizeof *range);
    return (int)--own->depth;
}

/* One that ends on another thread does not say what its own is doing, and is left out. */
static uint64_t start_in(const char *domain, const struct pi_nvtx_attributes *attributes)
{
    static _Atomic uint64_t count;
    uint64_t id = ++count;
    struct ranges *own = pi_sink_is_capturing() ? own_ranges() : NULL;
    if (!own)
        return id;
    if (own->started_count == MOST_STARTED)
        memmove(own->started, own->started + 1, --own->started_count * sizeof *own->started);
    own->started[own->started_count] = open_range(domain, attributes);
    own->started[own->started_count++].id = id;
    return id;
}

static void end(uint64_t id)
{
    struct ranges *own = pthread_getspecific(key);
    for (size_t at = own ? own->started_count : 0; at > 0; at--) {
        struct range *range = &own->started[at - 1];
        if (range->id == id) {
            close_range(range);
            memmove(range, range + 1, (own->started_count-- - at) * sizeof *range);
            return;
        }
    }
}

/* The other forms of those four. */

#define TEXT(type, text)                                                                           \
    (&(struct pi_nvtx_attributes){.message_type = PI_NVTX_MESSAGE_TYPE_##type, .message = (text)})

static int push(const struct pi_nvtx_attributes *attributes)
{
    return push_in(NULL, attributes);
}

static int push_text(const char *text)
{
    return push_in(NULL, TEXT(ASCII, text));
}

static int push_wide(const wchar_t *text)
{
    return push_in(NULL, TEXT(UNICODE, text));
}

static int push_payload(const char *domain, const struct pi_nvtx_payload *payloads, size_t count)
{
    (void)payloads;
    (void)count;
    return push_in(domain, NULL);
}

static int pop_in(const char *domain)
{
    return pop_with(domain, NULL, 0);
}

static int pop(void)
{
    return pop_in(NULL);
}

static uint64_t start(const struct pi_nvtx_attributes *attributes)
{
    return start_in(NULL, attributes);
}

static uint64_t start_text(const char *text)
{
    return start_in(NULL, TEXT(ASCII, text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return start_in(NULL, TEXT(UNICODE, text));
}

static void end_in(const char *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

static const char *register_text(const char *domain, const char *text)
{
    (void)domain;
    return pi_sink_keep(text);
}

static const char *register_wide(const char *domain, const wchar_t *text)
{
    (void)domain;
    return keep_wide(text);
}

static const char *create_domain(const char *name)
{
    const char *domain = pi_sink_keep(name);
    if (strcmp(domain, "NCCL") == 0)
        nccl_domain = domain;
    return domain;
}

#define HOOK(module, slot, function)                                                               \
    {                                                                                              \
        PI_NVTX_CB_MODULE_##module, PI_NVTX_CBID_##module##_##slot, (pi_nvtx_function)(function)   \
    }

static const struct {
    int module;
    unsigned slot;
    pi_nvtx_function function;
} hooks[] = {
    HOOK(CORE, RangePushEx, push),
    HOOK(CORE, RangePushA, push_text),
    HOOK(CORE, RangePushW, push_wide),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE, RangeStartEx, start),
    HOOK(CORE, RangeStartA, start_text),
    HOOK(CORE, RangeStartW, start_wide),
    HOOK(CORE, RangeEnd, end),
    HOOK(CORE2, DomainRangePushEx, push_in),
    HOOK(CORE2, DomainRangePop, pop_in),
    HOOK(CORE2, DomainRangeStartEx, start_in),
    HOOK(CORE2, DomainRangeEnd, end_in),
    HOOK(CORE2, DomainRegisterStringA, register_text),
    HOOK(CORE2, DomainRegisterStringW, register_wide),
    HOOK(CORE2, DomainCreateA, create_domain),
    HOOK(CORE2, DomainCreateW, keep_wide),
};

EXPORTED int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t table))
{
    const struct pi_nvtx_callbacks *callbacks = get_export(PI_NVTX_ETID_CALLBACKS);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    if (!has_key || !callbacks || callbacks->size < sizeof *callbacks)
        return 0;
    counts_steps = pi_variable_number(PI_RECORD_STEPS) > 0;
    for (size_t i = 0; i < PI_COUNT(hooks); i++) {
        pi_nvtx_function **table = NULL;
        unsigned count = 0;
        if (callbacks->get_table(hooks[i].module, &table, &count) && hooks[i].slot <= count &&
            table[hooks[i].slot])
            *table[hooks[i].slot] = hooks[i].function;
    }
    return 1;
}

/* A range that was pushed in the usual way may be popped through this extension. */
EXPORTED int InitializeInjectionNvtxExtension(const struct pi_nvtx_extension *extension)
{
    if (has_key && extension->module == PI_NVTX_EXT_PAYLOAD_MODULEID &&
        extension->segment_count > 0 && extension->segments->slot_count > PI_NVTX_POP_PAYLOAD) {
        extension->segments->slots[PI_NVTX_PUSH_PAYLOAD] = (intptr_t)push_payload;
        extension->segments->slots[PI_NVTX_POP_PAYLOAD] = (intptr_t)pop_with;
    }
    return 1;
}
