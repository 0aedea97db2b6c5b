/* What `record` adds to a Chrome trace: its heading, and a file of sampled stacks beside it. */
#ifndef PI_READERS_RECORDING_H
#define PI_READERS_RECORDING_H

#include "base/json_value.h"
#include "readers/events.h"
#include "readers/reader.h"

/* recording.c */

extern const struct pi_reader pi_reader_samples;

/* Takes the value of the member "recording". A format that is too new fails the builder. */
void pi_read_recording_heading(const struct pi_json_value *heading, struct pi_builder *builder);

/* After a trace is read: adds the frames that the samples beside it show, if there are any. */
struct pi_error *pi_join_samples(struct pi_builder *builder);

struct pi_stack_frame {
    uint32_t caller; /* An earlier stack; 0 for none. */
    uint32_t name;
};

struct pi_stack_sample {
    int64_t start;
    int64_t end;
    int64_t thread;
    uint32_t stack;
    bool is_blocked;
};

/* Times are on the clock of the builder's profile, and names in its strings. */
struct pi_stack_samples {
    int64_t process;
    int64_t period;
    PI_VECTOR(struct pi_stack_frame) stacks; /* The first stands for none. */
    PI_VECTOR(struct pi_stack_sample) list;  /* By thread and start. */
    struct pi_id_map sites;                  /* From the text of an address to its stack. */
};

/* recording_frames.c */

/* Turns the samples into spans that nest with those of the builder. */
struct pi_error *pi_add_sampled_frames(struct pi_builder *builder,
                                       const struct pi_stack_samples *samples);

/* recording_stretches.c */

/* A thread's time between two edges of spans and outside the runtime; or a whole call. */
struct pi_stretch {
    int64_t start;
    int64_t end;
    uint32_t kind; /* The same for stretches between the same calls, and of like length. */
    bool is_call;
};

struct pi_stretches {
    PI_VECTOR(struct pi_stretch) list; /* By start. */
    size_t kind_count;
};

/* `thread` is the builder's number, or PI_NONE for one without spans. In Python, only what lies in
 * a frame is listed. Free `list.items`, even on failure. */
bool pi_list_stretches(const struct pi_profile *profile, uint32_t thread, struct pi_marker within,
                       bool is_python, struct pi_stretches *stretches);

#endif
