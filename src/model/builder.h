/* How a reader fills a profile: events in any order, then pi_builder_finish(). */
#ifndef PI_MODEL_BUILDER_H
#define PI_MODEL_BUILDER_H

#include "base/error.h"
#include "base/keys.h"
#include "model/profile.h"

/* No event lasts longer, or lies further than this from the middle of its profile. */
#define PI_LONGEST_PROFILE (7 * 24 * PI_HOUR)

/* A row of struct pi_spans. */
struct pi_span {
    int64_t start;
    int64_t end;
    int64_t process;
    int64_t thread;
    uint32_t name;
    uint32_t id;
    uint32_t sequence;
    uint32_t shape;
    uint32_t types;
    uint32_t arguments;
    uint32_t stack;
    uint8_t kind;
};

struct pi_builder {
    struct pi_profile *profile;
    size_t threads;      /* That the reader and the builder may use. */
    uint64_t max_memory; /* Bytes, for reading and analysing this profile. */
    void (*progress)(void *context, uint64_t done);
    void *progress_context;
    bool wants_allocations;
    size_t block_size; /* Bytes that a reader takes at a time; 0 for its default. */

    /* The builder's own. */
    size_t span_capacity;
    struct pi_keys thread_keys;
    int64_t recent_thread[2];
    uint32_t recent_thread_number;
    uint64_t event_bytes; /* What the events kept so far cost to hold and analyse. */
    int64_t horizon;      /* Events that start later are shed. */
    PI_VECTOR(struct pi_profile_device) device_names;
};

/* Set `threads` and `max_memory` afterwards. Release both the builder and the profile, even when
 * this fails. */
bool pi_builder_init(struct pi_builder *builder, struct pi_profile *profile);
void pi_builder_deinit(struct pi_builder *builder);

/* One thread at a time. When the events outgrow the memory limit, the latest are shed. */
struct pi_error *pi_builder_add_spans(struct pi_builder *builder, const struct pi_span *spans,
                                      size_t count);
struct pi_error *pi_builder_add_activities(struct pi_builder *builder,
                                           const struct pi_activity *activities, size_t count);
struct pi_error *pi_builder_add_markers(struct pi_builder *builder, const struct pi_marker *markers,
                                        size_t count);
struct pi_error *pi_builder_add_allocations(struct pi_builder *builder,
                                            const struct pi_allocation *allocations, size_t count);
/* Its range of activities is ignored. */
bool pi_builder_describe_device(struct pi_builder *builder, struct pi_profile_device device);

/* Bytes that the limit leaves for the reader's buffers. */
uint64_t pi_builder_spare_memory(const struct pi_builder *builder);

/* Drop events that start outside [earliest, latest], and return how many. */
uint64_t pi_builder_keep_between(struct pi_builder *builder, int64_t earliest, int64_t latest);

/* Sort, nest and link the events. */
struct pi_error *pi_builder_finish(struct pi_builder *builder);

#endif
