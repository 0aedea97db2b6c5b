/* Working at intervals until told to stop. */
#ifndef PI_CLI_MONITOR_PACING_H
#define PI_CLI_MONITOR_PACING_H

#include "base/clock.h"
#include "cli/cli.h"

/* Make SIGINT, SIGTERM and SIGHUP a request to stop. The same signal again ends the program. */
struct pi_error *pi_catch_stop_signals(void);

/* Until pi_steady_time() reaches `deadline`, or `descriptor`, which may be -1, can be read. False
 * if asked to stop. */
bool pi_wait_until(int64_t deadline, int descriptor);

/* The first of `due` plus whole intervals that is still to come: late work is not made up for. */
static inline int64_t pi_next_turn(int64_t due, int64_t interval)
{
    return due + (pi_max(pi_steady_time() - due, 0) / interval + 1) * interval;
}

/* The name of the machine that the devices are in, or "". */
struct pi_host_name {
    char text[256];
};
struct pi_host_name pi_host_name(const struct pi_arguments *arguments);

#endif
