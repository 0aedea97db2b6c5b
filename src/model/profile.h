/*
 * One process's profile, free of any file format: what its host threads did, and what its devices
 * did. Times are nanoseconds on the profile's own clock. Names are numbers in `strings`.
 */
#ifndef PI_MODEL_PROFILE_H
#define PI_MODEL_PROFILE_H

#include "base/intern.h"
#include "model/measurements.h"

/* Where spans begin and end together, the earlier kind encloses the later. */
enum pi_span_kind {
    PI_SPAN_FRAME, /* A Python call: "file(line): function", "nn.Module: name" or "<built-in>". */
    PI_SPAN_RANGE, /* Marked by the user or a framework. */
    PI_SPAN_OPERATOR,
    PI_SPAN_CALL,   /* Into the GPU's runtime or driver. */
    PI_SPAN_SYSTEM, /* Into MPI or the operating system. */
};

/* Host work, as columns, by thread and then start. A span comes before those it encloses. */
struct pi_spans {
    /* Unless an export keeps the profile, pi_summarise() frees `id`, `sequence` and `stack`. */
    size_t count;
    int64_t *start;
    int64_t *end;
    uint32_t *name;
    uint32_t *parent;   /* Or PI_NONE. */
    uint32_t *id;       /* Grows from parent to child; a call's is its correlation. Or PI_NONE. */
    uint32_t *sequence; /* Pairs a forward operator with its backward one. Or PI_NONE. */
    uint32_t *shape;    /* The inputs' sizes as a JSON list; of a call, the kernel that it names. */
    uint32_t *types;    /* The inputs' types as a JSON list. */
    uint32_t
        *arguments;  /* The inputs' values as a JSON list, where they decide the operator's cost. */
    uint32_t *stack; /* Frames joined by ';', innermost first, where an operator carries them. */
    uint32_t *thread;
    uint8_t *kind;
};

struct pi_thread {
    int64_t process;
    int64_t id;
    uint32_t first_span;
    uint32_t end_span;
};

enum pi_activity_kind {
    PI_ACTIVITY_KERNEL,
    PI_ACTIVITY_COPY,
    PI_ACTIVITY_MEMSET,
};

/* Device work. A copy is named as in "Memcpy HtoD (Pageable -> Device)", as far as is known. */
struct pi_activity {
    int64_t start;
    int64_t end;
    int64_t size; /* A copy's bytes or a kernel's blocks; 0 when unknown. */
    uint32_t name;
    uint32_t correlation;   /* Or PI_NONE. */
    uint32_t launch;        /* The call's span, or PI_NONE. */
    uint32_t operator_name; /* These two only where the activity itself names them, as XLA's do. */
    uint32_t module;
    uint32_t stream;
    int32_t device;
    uint8_t kind;
    uint16_t process; /* From pi_builder_process(), or 0 where the format holds only one. */
};

/* The name of an activity that stands for a whole graph, and of one that a page fault caused. */
#define PI_WHOLE_GRAPH "Graph (traced whole)"
#define PI_MIGRATION "(Page migration)"

/* A device that did work. */
struct pi_profile_device {
    int32_t id;
    uint32_t name;
    uint32_t first_activity;
    uint32_t end_activity;
    int32_t generation; /* Compute capability times ten, as 86; 0 when unknown, as are the rest. */
    int32_t processors;
    int64_t memory;   /* Bytes. */
    double bandwidth; /* Of that memory, in GB/s. */
    uint32_t bus;     /* Its PCI domain times 256, plus its bus, plus 1. */
    uint64_t uuid;    /* From pi_uuid_key(). */
};

/* The framework's allocator gives out memory, or takes it back. */
struct pi_allocation {
    int64_t time;
    int64_t bytes;   /* Negative for a release. */
    int64_t address; /* This and the two totals are -1 when unknown. */
    int64_t allocated;
    int64_t reserved;
    int64_t thread;
    int32_t device; /* -1 for the host. */
};

enum pi_marker_kind {
    PI_MARKER_STEP,
    PI_MARKER_PROFILER, /* The profiler's own work, such as flushing its buffers. */
    PI_MARKER_LOADING,  /* The driver loads or compiles kernels. */
    /* An earlier analysis settled a step's stretch on the device, or without steps the window,
     * whose number is then its start-up time. */
    PI_MARKER_SETTLED,
};

/* What else it settled of a step, which is packed into that marker's number. */
struct pi_settled_step {
    uint32_t batch_size;
    uint8_t kind;   /* enum pi_step_class. */
    uint8_t status; /* enum pi_step_status. */
};

/* Tells that number from a start-up time. */
#define PI_SETTLED_STEP (INT64_C(1) << 60)

static inline int64_t pi_pack_settled_step(struct pi_settled_step step)
{
    return PI_SETTLED_STEP | (int64_t)step.batch_size << 16 | step.kind << 8 | step.status;
}

static inline struct pi_settled_step pi_unpack_settled_step(int64_t number)
{
    return (struct pi_settled_step){(uint32_t)(number >> 16), (uint8_t)(number >> 8),
                                    (uint8_t)number};
}

/* A stretch of time that need not nest with any thread's spans. */
struct pi_marker {
    int64_t start;
    int64_t end;
    int64_t number; /* Of a step. */
    uint8_t kind;
    uint16_t process; /* As an activity's; 0 holds for all. */
};

/* What a profile says of one collective or message. Zero is unknown. */
struct pi_message {
    int64_t start; /* With the thread, finds the span that it describes. */
    int64_t thread;
    uint32_t correlation; /* Of the kernel that it describes instead; or PI_NONE. */
    uint32_t operation;   /* A name. */
    int64_t bytes;        /* Of the whole array. */
    uint64_t group;       /* The same on all of its ranks. */
    uint32_t group_name;
    int32_t group_size;
    int32_t peer;     /* A rank, or -1. */
    uint16_t process; /* As an activity's. */
};

/* What was wrong with the file. */
struct pi_damage {
    uint64_t repairs;
    uint64_t lost_events;
    uint64_t dropped_events;     /* By its profiler, whose buffer was full. */
    uint64_t repeated_events;    /* Activities written twice, and kept once. */
    uint64_t unsupported_events; /* Device work of a kind that no reader knows. */
    uint64_t foreign_events;     /* Spans of a category that the reader does not know. */
    uint64_t shed_events;        /* Later than the memory limit allows. */
    uint64_t stale_companions;   /* Files of its prefix that come from another run. */
    uint64_t unread_tables;      /* Views, which might never end. */
    bool has_rounded_times;      /* A spreadsheet dropped their last digits. */
    bool is_truncated;
    bool hit_event_limit; /* That is why: its profiler kept no more. */
    bool is_corrupt;      /* Its compression failed a check. */
    bool has_trailing_data;
    bool shed_threads;
    bool has_unread_samples; /* Their file lies beside it. */
};

/* Whose own profiler took the profile. */
enum pi_framework {
    PI_FRAMEWORK_UNKNOWN,
    PI_FRAMEWORK_PYTORCH,
    PI_FRAMEWORK_XLA,
    PI_FRAMEWORK_ONNX,
};

/* The job and process that a profile comes from. */
struct pi_origin {
    int64_t rank;
    int64_t world_size;   /* 0 when unknown. */
    int64_t process;      /* Of the busiest thread; 0 when there is none. */
    uint64_t host;        /* A hash of its name; 0 when unknown. */
    uint32_t host_name;   /* In the profile's strings. */
    int64_t clock_offset; /* Added to a time, gives nanoseconds since 1970. */
    enum pi_framework framework;
    bool is_rocm; /* Where its profiler knows no other GPUs. */
    bool has_rank;
    bool shares_device; /* Another process of its file worked on one of its GPUs meanwhile. */
    /* These are of `record`. Each is 0 where it is not known. */
    int64_t unprofiled_step_ns;
    int64_t sampled_cpu_ns;
    int64_t busiest_thread; /* By its samples. */
    int64_t busiest_cpu_ns;
    bool is_recorded;
    bool is_only_sampled;   /* It may have regions too, but no steps, MPI or GPU. */
    bool has_sampled_spans; /* Its spans of the system are among them. */
    bool is_local_time;     /* Its clock counts from 1970 in a time zone that it does not name. */
};

/* Where samples found threads running. */
struct pi_cpu_place {
    uint32_t frame; /* The innermost of the user's, or else of any. */
    uint32_t call;  /* Into the system; or 0. */
    int64_t ns;
};
typedef PI_VECTOR(struct pi_cpu_place) pi_cpu_places;

struct pi_profile {
    struct pi_strings strings;
    struct pi_spans spans;
    PI_VECTOR(struct pi_thread) threads;         /* By process and id. */
    PI_VECTOR(struct pi_activity) activities;    /* By device and then start. */
    PI_VECTOR(struct pi_profile_device) devices; /* By id. */
    PI_VECTOR(struct pi_marker) markers;         /* By start. */
    PI_VECTOR(struct pi_allocation) allocations; /* In any order, and only if asked for. */
    PI_VECTOR(struct pi_message) messages;
    pi_cpu_places cpu_places;                     /* Each once, and only if it is only sampled. */
    PI_VECTOR(struct pi_counted_launch) counters; /* These three are in the file's order. */
    PI_VECTOR(struct pi_sample) samples;
    PI_VECTOR(struct pi_page_faults) faults;
    PI_VECTOR(struct pi_profile_device) known_devices; /* All that the file describes. */
    int64_t start;                                     /* Of the first span or activity. */
    int64_t end;                                       /* Of the last. */
    const char *format;                                /* Static. */
    const char *step_source; /* What wrote the step markers. Static; NULL for "ProfilerStep". */
    struct pi_origin origin;
    struct pi_damage damage;
    bool has_spare_thread; /* Its analysis may use a second one. */
    bool holds_secret;
    bool lacks_timeline;  /* Its activities are counted launches, laid end to end. */
    bool lacks_durations; /* Theirs are all alike, and made up. */
};

void pi_profile_deinit(struct pi_profile *profile);

/* What the file says of a device; zeroed but for its id if nothing. */
struct pi_profile_device pi_known_device(const struct pi_profile *profile, int32_t id);

/* Before 2001, a clock counts from something else than 1970. */
static inline bool pi_is_dated(int64_t time)
{
    return time > 1000000000 * PI_SECOND && time < INT64_C(1) << 62;
}

static inline const char *pi_profile_text(const struct pi_profile *profile, uint32_t name)
{
    return pi_strings_text(&profile->strings, name);
}

/* Whether events are missing from the end. */
static inline bool pi_damage_cuts_short(const struct pi_damage *damage)
{
    return damage->is_truncated || damage->shed_events > 0;
}

#endif
