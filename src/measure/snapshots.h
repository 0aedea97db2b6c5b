/* The thread that writes the result files now and then, and on a signal. */
#ifndef PI_MEASURE_SNAPSHOTS_H
#define PI_MEASURE_SNAPSHOTS_H

/* Once the settings are loaded. Takes over the signals that they name. */
void pi_snapshots_set_up(void);

/* When a thread begins to measure. Starts ours, if it is wanted and not running. */
void pi_snapshots_keep_running(void);

void pi_snapshots_after_fork(void);

#endif
