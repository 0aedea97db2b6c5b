/*
 * Runs the user's command as if nothing stood between it and whoever started us. It keeps our
 * streams, process group and terminal. A signal sent to us alone is passed on; one that it got too
 * is not. We stop when job control stops it, and it dies if we are killed.
 *
 *     error = pi_child_start(&child, words, environment);
 *     ... get ready; pi_child_close() here means that it never runs ...
 *     error = pi_child_release(&child);
 *     while (!pi_child_wait(&child, interval_ns))
 *         ... sample ...
 *     pi_child_close(&child);
 *
 * One at a time, from the main thread. Start it before any other thread, and before
 * pi_output_open(), which ignores a signal. From the start until the closing, signals are blocked
 * here, so that results can be saved after Ctrl-C. Waiting reaps any process that we start
 * meanwhile.
 */
#ifndef PI_RECORD_CHILD_H
#define PI_RECORD_CHILD_H

#include <signal.h>

#include "base/error.h"
#include "record/processes.h"
#include "record/witness.h"

struct pi_child {
    pid_t pid;
    int descriptor; /* For poll(): call pi_child_wait() with no patience before each. */
    bool has_ended;
    int status;       /* As from wait(), once it has ended. */
    int64_t start_ns; /* By pi_steady_time(), as is the next. */
    int64_t end_ns;
    /* Of the processes that have ended and been reaped: the command, and orphans of its tree. */
    struct pi_resources ended;

    int kept_signal; /* Set it to one that is for us: it is counted, and not passed on. */
    unsigned kept_count;

    /* Its own. */
    const char *name;
    pid_t parent;
    int gate;
    bool is_stopped;
    int stop_signal; /* That we were sent, or 0. */
    sigset_t former_mask;
    pi_pids strangers; /* Our other children. */
    struct pi_witness witness;
};

/*
 * Make the process, and hold it before it runs the command, which is searched for in PATH. Both
 * lists end with NULL. `environment` has "NAME=VALUE" to set and "NAME" to unset, and may be NULL.
 * There is nothing to close after an error.
 */
struct pi_error *pi_child_start(struct pi_child *child, const char *const *words,
                                const char *const *environment);

/* Let it run. After an error it has ended, with a shell's status of 126 or 127. */
struct pi_error *pi_child_release(struct pi_child *child);

/* Pass signals on until it ends, or for `patience_ns` unless that is negative. True if it has. */
bool pi_child_wait(struct pi_child *child, int64_t patience_ns);

/* Replace `pids` with its living tree, orphans too, parents first. False if memory ran out. */
bool pi_child_list_tree(const struct pi_child *child, pi_pids *pids);

/* As fork(), for work of ours that is no part of its tree. The new process has no descriptors,
 * keeps signals blocked, and dies with us. */
pid_t pi_child_fork_aside(struct pi_child *child);

/* Kills one that is still held. Signals that came after its end are dropped. */
void pi_child_close(struct pi_child *child);

/* End this process by the signal that `status` names, if any. Otherwise returns the exit status. */
int pi_end_like(int status);

#endif
