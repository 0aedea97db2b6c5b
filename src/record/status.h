/* What the job's processes have said in their status files. */
#ifndef PI_RECORD_STATUS_H
#define PI_RECORD_STATUS_H

#include "base/keys.h"
#include "base/vector.h"
#include "record/folder.h"
#include "record/sampling/sampler.h"

/* Starts zeroed but for the first three. */
struct pi_statuses {
    const struct pi_recording *recording;
    void (*take_note)(void *context, const char *text);
    void *context;
    size_t beginnings; /* Of captures, by all processes. */
    struct pi_keys names;
    PI_VECTOR(struct pi_status) list;
};

/* How far a capture has come, among the processes that are alive or have ended it. */
struct pi_capture_progress {
    size_t active;
    size_t writing; /* Of those, the ones that record no more. */
    size_t awaited; /* They have claimed, and not begun. */
    size_t completed;
    bool has_active_pytorch;
    bool awaits_pytorch; /* It is awaited, and no process of it has completed. */
    int64_t exited_ns;   /* On a GPU, by processes that ended before their capture would have. */
    size_t lines;        /* Of claims, beginnings and ends. */
};

/* Reads what is new from this launcher's processes. Call sites go to `sampler`, unless NULL. */
struct pi_capture_progress pi_read_statuses(struct pi_statuses *statuses, int capture,
                                            struct pi_sampler *sampler);

/* Whether a process has begun to speak. Reads nothing. */
bool pi_has_new_status(const struct pi_statuses *statuses);

/* Passes on the notes of the other launchers' processes. */
void pi_read_foreign_notes(struct pi_statuses *statuses);

void pi_statuses_deinit(struct pi_statuses *statuses);

#endif
