/* How the job is started: each collector adds variables to its environment, or wraps its command.
 */
#ifndef PI_RECORD_LAUNCH_H
#define PI_RECORD_LAUNCH_H

#include "base/arena.h"
#include "base/vector.h"

/* What the user asked for. Durations are nanoseconds; -1 is not given. */
struct pi_record_orders {
    int64_t delay;
    int64_t duration;
    int64_t steps;
    bool is_on_request;
};

struct pi_launch {
    struct pi_record_orders orders;
    const char *folder;            /* Of the recording. These three are absolute. */
    const char *libraries;         /* Our folder of them. */
    const char *library;           /* The injected one. */
    PI_VECTOR(char *) command;     /* Each ends with NULL, which `count` leaves out. */
    PI_VECTOR(char *) environment; /* As "NAME=value". */
    struct pi_arena arena;         /* For any text that must live as long as the launch. */
    bool reports_at_exit;          /* A collector writes its files only when the job ends. */
    bool lacks_memory;
};

/* To add a collector: define one of these in src/record/NAME/launch.c, and list it in launch.c. */
struct pi_launch_row {
    const char *name; /* For --without, and before what it has to say. */
    /* NULL if it is ready, or has nothing to do on this machine; otherwise why it cannot start. */
    const char *(*prepare)(struct pi_launch *launch);
};

extern const struct pi_launch_row pi_launch_cuda;
extern const struct pi_launch_row pi_launch_nvtx;
extern const struct pi_launch_row pi_launch_opencl;
extern const struct pi_launch_row pi_launch_rocm;

/* Ends with NULL. */
extern const struct pi_launch_row *const pi_launch_rows[];

/* Starts from this process's environment. `command` ends with NULL, and is borrowed. */
void pi_launch_init(struct pi_launch *launch, char *const *command);
void pi_launch_deinit(struct pi_launch *launch);

/* The value that the job would get, or NULL. */
const char *pi_launch_variable(const struct pi_launch *launch, const char *name);
void pi_launch_set(struct pi_launch *launch, const char *name, const char *value);
/* Puts `entry` first in a list that colons separate, unless it is in it. */
void pi_launch_prepend(struct pi_launch *launch, const char *name, const char *entry);
/* Has each process of the job load a library. NULL, or why it cannot. */
const char *pi_launch_preload(struct pi_launch *launch, const char *path);
/* Puts words before the command. They end with NULL, and are copied. */
void pi_launch_wrap(struct pi_launch *launch, const char *const *words);

#endif
