/* What the files of the sink share. */
#ifndef PI_RECORD_SINK_PARTS_H
#define PI_RECORD_SINK_PARTS_H

#include "base/keys.h"
#include "record/sink.h"
#include "record/trace_file.h"

#define PI_MOST_SINK_DEVICES 16

enum pi_entry_kind {
    PI_ENTRY_SPAN,
    PI_ENTRY_ACTIVITY,
    PI_ENTRY_STEP,
    PI_ENTRY_MESSAGE, /* Follows the entry that it describes. */
};

struct pi_entry {
    enum pi_entry_kind kind;
    union {
        struct pi_sink_span span; /* A step's number is its correlation. */
        struct pi_sink_activity activity;
        struct pi_sink_message message;
    };
};

/* What has come since the last one was taken. The entries are valid until the next is. */
struct pi_harvest {
    const struct pi_entry *entries;
    size_t count;
    uint64_t lost_events;                    /* Since the buffer was opened. */
    struct pi_launched_rank suggested_place; /* Its count is 0 if there is none. */
    size_t device_count;
    struct pi_sink_device devices[PI_MOST_SINK_DEVICES];
};

/* sink.c */

/* Whether it is the one that writes. */
bool pi_is_sink_thread(void);

/* sink_buffer.c */

/* False if memory runs out. */
bool pi_open_buffer(void);
void pi_close_buffer(void);
void pi_take_harvest(struct pi_harvest *harvest);
/* In the child of a fork(). */
void pi_forget_buffer(void);

/* sink_writer.c */

struct pi_sink_writer {
    struct pi_trace_file file;
    struct pi_launched_rank place;
    struct pi_keys callers;      /* That the launcher has been told of. */
    struct pi_keys mangled;      /* The kernels' names, by address. */
    PI_VECTOR(char *) demangled; /* For each of those; or NULL. */
    int64_t first_kernel;        /* Its start; 0 until there is one. */
    int64_t step_count;
};

void pi_sink_writer_init(struct pi_sink_writer *writer, const char *folder,
                         struct pi_launched_rank place);
void pi_sink_writer_deinit(struct pi_sink_writer *writer);
/* Empties the buffer into the file. False once that has failed. */
bool pi_sink_writer_drain(struct pi_sink_writer *writer, bool is_last);

/* sink_regions.c: the one collector that sees no GPU. */

extern const struct pi_collector pi_regions_collector;

/* sink_status.c */

/* Empty unless the process is being recorded. */
const char *pi_recording_folder(void);
/* Which file holds the code at a return address, so that the launcher can find its line. */
void pi_tell_site(const void *caller);
/* Appends a line to the process's status file. */
void pi_tell_launcher(const char *format, ...) PI_PRINTF(1, 2);

#endif
