/* A recording's folder. Under srun or mpirun each rank has a launcher, and they share it. */
#ifndef PI_RECORD_FOLDER_H
#define PI_RECORD_FOLDER_H

#include "base/error.h"
#include "record/protocol.h"

struct pi_recording {
    struct pi_path name; /* As the user knows it. */
    struct pi_path path; /* Absolute. */
    int64_t launcher;    /* From 0, which gives the verdict. */
    int64_t launcher_count;
    bool is_named; /* By the user. */
};

/* `name` is NULL for a new one. A folder that is in use is a PI_ERROR_ARGUMENT. */
struct pi_error *pi_create_recording(const char *name, struct pi_recording *recording);
/* Leaves nothing behind if nothing was recorded. */
void pi_remove_empty_recording(const struct pi_recording *recording);

/* Makes an empty file in its control folder. False if it was there, or cannot be made. */
bool pi_leave_mark(const struct pi_recording *recording, const char *name);
bool pi_has_mark(const struct pi_recording *recording, const char *name);

#endif
