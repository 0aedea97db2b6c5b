/*
 * What ROCm's profilers have in common: their kinds of calls, their names for work, and calls that
 * tell more about the work than its own record does. As in readers/events.h, a failure stays in
 * the builder, and false means "stop".
 */
#ifndef PI_READERS_ROCM_TIMELINE_H
#define PI_READERS_ROCM_TIMELINE_H

#include "readers/events.h"

/* Of work that names no GPU. It goes to the first one that its process used. */
#define PI_ROCM_NO_DEVICE INT32_MAX
/* Marks a stream's number as standing in for one that the file does not give. */
#define PI_ROCM_QUEUE (UINT32_C(1) << 31)
#define PI_ROCM_COPY_ENGINE (UINT32_C(1) << 30)

enum pi_rocm_domain {
    PI_ROCM_BY_NAME, /* The file gives no category. */
    PI_ROCM_HIP,
    PI_ROCM_HSA,
    PI_ROCM_LIBRARY, /* Such as RCCL, which itself calls HIP. */
    PI_ROCM_RANGE,
    PI_ROCM_SYSTEM,
    PI_ROCM_IGNORED,
};

/* What a call's arguments say of its work. */
struct pi_rocm_request {
    int64_t size; /* As an activity's. */
    enum pi_copy_direction direction;
};

struct pi_rocm_call {
    struct pi_host_time when;
    int64_t correlation; /* 0 for none. */
    struct pi_rocm_request request;
    enum pi_rocm_domain domain;
};

struct pi_rocm_work {
    int64_t start;
    int64_t end;
    int64_t size;
    int64_t correlation; /* 0 for none. */
    uint32_t name;       /* Of a kernel. */
    uint32_t stream;
    int32_t device;
    uint16_t process;
    enum pi_activity_kind kind;
    enum pi_copy_direction direction;
};

/* Starts zeroed but for `builder`. */
struct pi_rocm_timeline {
    struct pi_builder *builder;
    uint64_t held_bytes;
    uint32_t copy_names[PI_COPY_DIRECTIONS];
    struct pi_id_map request_numbers; /* By process and correlation. */
    PI_VECTOR(struct pi_rocm_request) requests;
    /* Calls into HSA and libraries. What becomes of them depends on the work that they launched. */
    PI_VECTOR(struct pi_rocm_held_call {
        struct pi_host_time when;
        uint32_t name;
        uint32_t correlation;
        uint32_t enclosing; /* The correlation of the HIP call around it, or PI_NONE. */
        bool is_library;
    })
    held_calls;
};

/* Account for a reader's own tables, which must fit in a share of the memory limit. */
bool pi_rocm_hold(struct pi_rocm_timeline *timeline, size_t bytes);

static inline bool pi_rocm_allocated(struct pi_rocm_timeline *timeline, bool allocated)
{
    return pi_keep_failure(timeline->builder, pi_error_unless_allocated(allocated));
}

/* Append to one of those tables. */
#define PI_ROCM_PUSH(timeline, vector, ...)                                                        \
    (pi_rocm_hold(timeline, PI_ITEM_SIZE(vector)) &&                                               \
     pi_rocm_allocated(timeline, PI_PUSH(vector, __VA_ARGS__)))

/* pi_map_id(), with its memory accounted for. */
bool pi_rocm_map(struct pi_rocm_timeline *timeline, struct pi_id_map *map, int64_t id,
                 uint32_t value);

/* One id for two. */
static inline int64_t pi_rocm_pair(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)b);
}

/* A process apart from any other, even from one that had its id in another container. */
uint16_t pi_rocm_new_process(struct pi_builder *builder, int64_t id);

/* For the spans of such a process. */
static inline int64_t pi_rocm_process_id(const struct pi_builder *builder, uint16_t process)
{
    return process ? builder->processes.items[process - 1].id : 0;
}

/* From a category such as "HIP_RUNTIME_API_EXT", which may be NULL. */
enum pi_rocm_domain pi_rocm_domain_of(const char *category);

/* From "MEMORY_COPY_HOST_TO_DEVICE", "CopyHostToDevice", "hipMemcpyHtoD" and the like. */
enum pi_copy_direction pi_rocm_direction_of(const char *name);

/* From a hipMemcpyKind. */
enum pi_copy_direction pi_rocm_direction_of_kind(int64_t kind);

/* Keep what one argument of a hipMemcpy says. */
void pi_rocm_note_argument(struct pi_rocm_request *request, const char *name, const char *value);

/* From sizes in work-items; 0 when unknown. */
int64_t pi_rocm_blocks(const int64_t grid[3], const int64_t group[3]);

/* Without the quotes and ".kd" that some files add. `name` may be NULL. */
uint32_t pi_rocm_kernel_name(struct pi_builder *builder, const char *name);

/* For a kernel. HIP's stream is 0 both for the default one and where streams were not traced. */
static inline uint32_t pi_json_stream(int64_t stream, int64_t queue)
{
    return stream > 0 ? pi_fold_id(stream) % PI_ROCM_COPY_ENGINE
                      : pi_fold_id(queue) | PI_ROCM_QUEUE;
}

/* Set a copy's device, stream and kind. `stream` is negative when unknown. */
void pi_rocm_place_copy(struct pi_rocm_work *copy, int32_t from, int32_t to, int64_t stream);

/* `name` is a range's label, and may be NULL. */
bool pi_rocm_add_call(struct pi_rocm_timeline *timeline, struct pi_rocm_call call,
                      const char *name);
bool pi_rocm_add_work(struct pi_rocm_timeline *timeline, struct pi_rocm_work work);

/* links.c: complete the work from its calls, and release the timeline. Call it in every case. */
void pi_rocm_finish(struct pi_rocm_timeline *timeline);

#endif
