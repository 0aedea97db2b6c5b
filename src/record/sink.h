/*
 * Where the collectors inside a job put what they see. Any thread may call any of this. Adding an
 * event copies it into a bounded buffer, or counts it as lost; a thread of the sink writes the
 * file.
 *
 * Times are pi_sink_now()'s. Texts are not copied: they must be static, or from pi_sink_keep().
 */
#ifndef PI_RECORD_SINK_H
#define PI_RECORD_SINK_H

#include <stdatomic.h>

#include "base/clock.h"

/*
 * Any of these may be NULL. They run one at a time, on the sink's thread, except that `start` runs
 * inside pi_sink_attach() if a capture is due by then. They may add events and notes.
 */
struct pi_collector {
    const char *name;
    void (*start)(void);
    void (*flush)(void); /* Five times a second during a capture: hand over what has finished. */
    /* pi_sink_is_capturing() has turned false: hand over the rest. It also runs during exit(),
     * before the handlers that were registered earlier than the first attachment. */
    void (*stop)(void);
    void (*forget)(void); /* In the child of a fork(), where no collector is attached any more. */
};

/*
 * Call it when the process first uses the collector's API: only then does the process get a thread
 * and a file. False if it is not being recorded, or is left to PyTorch. Calling it again does
 * nothing.
 */
bool pi_sink_attach(const struct pi_collector *collector);

/* Whether PyTorch's profiler records this process, and so needs CUPTI for itself. */
bool pi_sink_is_left_to_pytorch(void);

extern atomic_bool pi_sink_captures;

/* Ask before reading the clock. Events are still taken until every `stop` has returned. */
static inline bool pi_sink_is_capturing(void)
{
    return atomic_load_explicit(&pi_sink_captures, memory_order_relaxed);
}

static inline int64_t pi_sink_now(void)
{
    return pi_steady_time();
}

/* The calling thread's id. */
int32_t pi_sink_thread(void);

/* Pairs a call with its activities, where the API has no such number. Never 0. */
uint32_t pi_sink_new_correlation(void);

/* A copy that lives as long as the process; the same one for the same text. Never NULL. */
const char *pi_sink_keep(const char *text);

/* What a collective moves. Zero and NULL are unknown. */
struct pi_sink_message {
    const char *operation;    /* In PyTorch's words: "allreduce", "send". */
    const char *element_type; /* "Float", "BFloat16", "Byte". */
    const char *group;        /* The same on all of its ranks. */
    int64_t elements_in;
    int64_t elements_out;
    int32_t group_size;
    int32_t peer; /* A rank, or -1. */
};

enum pi_sink_span_kind {
    PI_SINK_RUNTIME_CALL, /* "cuda_runtime" in the file */
    PI_SINK_DRIVER_CALL,  /* "cuda_driver" */
    PI_SINK_OPENCL_CALL,  /* "opencl_runtime" */
    PI_SINK_SYSTEM_CALL,  /* "system_call": into MPI or the C library. */
    PI_SINK_RANGE,        /* "user_annotation" */
    PI_SINK_OPERATOR,     /* "cpu_op" */
    PI_SINK_OVERHEAD,     /* "overhead": the collector's own work, or "... Loading" of kernels. */
};

struct pi_sink_span {
    const char *name;
    int64_t start;
    int64_t end;
    uint32_t correlation; /* Of a call; or 0. */
    int32_t thread;       /* 0 for the calling one. */
    enum pi_sink_span_kind kind;
    const void *caller; /* The return address of a call, which gives its source line; or NULL. */
    const struct pi_sink_message *message; /* Or NULL. Copied. */
};

enum pi_sink_activity_kind {
    PI_SINK_KERNEL,
    PI_SINK_COPY, /* Named as in "Memcpy HtoD (Pageable -> Device)". */
    PI_SINK_MEMSET,
};

struct pi_sink_activity {
    const char *name; /* A kernel's is demangled when it is written. */
    int64_t start;
    int64_t end;
    uint32_t correlation;
    uint32_t stream;
    int32_t device;
    enum pi_sink_activity_kind kind;
    int64_t bytes; /* Zero is unknown, from here on. */
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t shared_memory;
    uint32_t registers;
    uint32_t graph;
    const struct pi_sink_message *message; /* Or NULL. Copied. */
};

/* Zero is unknown. */
struct pi_sink_device {
    const char *name;
    int32_t id;
    int32_t major; /* Compute capability. */
    int32_t minor;
    int32_t processors;
    int64_t memory; /* Bytes. */
};

void pi_sink_add_span(const struct pi_sink_span *span);
void pi_sink_add_activity(const struct pi_sink_activity *activity);

/* Holds for every later capture too. Replaces what was said of that id. */
void pi_sink_describe_device(const struct pi_sink_device *device);

/* Counts only where the job's launcher has not told the rank. */
void pi_sink_suggest_rank(int32_t rank, int32_t world_size);

/* One step ends and the next begins, now. Call it outside captures too: it numbers the steps. */
void pi_sink_mark_step(void);

/* A step that something else has timed. */
void pi_sink_add_step(int64_t start, int64_t end, uint32_t number);

/* Events that were lost before they reached the sink. */
void pi_sink_count_lost(uint64_t count);

/* One line for the user, which `record` prints. Slow, and needs no attachment. */
void pi_sink_note(const char *format, ...) PI_PRINTF(1, 2);

#endif
