/*
 * A Chrome trace that grows while the job runs, and can be read wherever it is cut off.
 *
 * It holds no descriptor between flushes, since a job may close ours and reuse the number, and no
 * stdio buffer, which a forked child would write again. One thread at a time may use it.
 */
#ifndef PI_RECORD_TRACE_FILE_H
#define PI_RECORD_TRACE_FILE_H

#include "base/vector.h"
#include "record/protocol.h"

/* JSON in the making. Starts zeroed; free(draft.bytes.items) releases it. */
struct pi_draft {
    PI_VECTOR(char) bytes;
    bool lacks_memory;
};

void pi_put(struct pi_draft *draft, const char *json);
/* Each of these first puts `before`, such as ",\"name\":". */
void pi_put_integer(struct pi_draft *draft, const char *before, int64_t value);
void pi_put_string(struct pi_draft *draft, const char *before, const char *text);
/* With three decimals: nanoseconds become microseconds. */
void pi_put_thousandths(struct pi_draft *draft, const char *before, int64_t value);

struct pi_trace_file {
    struct pi_path path;
    struct pi_draft events; /* Not written yet. */
    int64_t size;           /* Written so far. */
    int64_t clock_offset;
    int failure; /* The errno that ended the writing, or 0. */
    bool has_events;
};

/* Times in it are pi_steady_time()'s. Nothing is written until the first flush. */
void pi_trace_file_init(struct pi_trace_file *file, const char *path);
void pi_trace_file_deinit(struct pi_trace_file *file);

/* Opens an event, as far as its time. The caller adds the other members, and the closing brace. */
struct pi_draft *pi_begin_event(struct pi_trace_file *file, const char *phase, const char *category,
                                const char *name, int64_t process, int64_t thread, int64_t time);

/* What stands before the events. Each flush rewrites it in place, which a full disk allows. */
struct pi_trace_heading {
    const char *content; /* "trace" or "samples". */
    int64_t process;
    struct pi_launched_rank place;
    uint64_t lost_events;
    const char *own_members; /* More members of the "recording" object, and more of the */
    const char *members;     /* document: JSON, each beginning with a comma; or NULL. */
};

/* False once the file has failed. After the last flush it is a whole JSON document. */
bool pi_trace_file_flush(struct pi_trace_file *file, const struct pi_trace_heading *heading,
                         bool is_last);

#endif
