/*
 * Nothing in a signal tells whether it was sent to us alone, or also to the command: to the process
 * group, as by a terminal or mpirun, or to each process of the job, as by Slurm. So an idle process
 * stands beside the command, and is asked whether it got the signal too.
 */
#ifndef PI_RECORD_WITNESS_H
#define PI_RECORD_WITNESS_H

#include <sys/types.h>

#include "base/common.h"

/* How long a command runs without one: about what a program takes to reach main(). */
#define PI_WITNESS_DELAY_NS (2 * PI_MS)

/* Start from zero. */
struct pi_witness {
    pid_t pid; /* 0 if there is none. */
    int socket;
    bool was_tried;
};

/* The caller has its signals blocked. `command` is the command's first word. */
void pi_witness_start(struct pi_witness *witness, const char *command);

/* Whether it has this signal from this sender, or gets it within a moment. */
bool pi_witness_got(struct pi_witness *witness, int number, pid_t sender);

/* Ends it without waiting, which pi_witness_stop() then need hardly do. */
void pi_witness_dismiss(const struct pi_witness *witness);
void pi_witness_stop(struct pi_witness *witness);
/* For one that has been reaped. */
void pi_witness_forget(struct pi_witness *witness);

#endif
