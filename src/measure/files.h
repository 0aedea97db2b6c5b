/* The report and the result files. */
#ifndef PI_MEASURE_FILES_H
#define PI_MEASURE_FILES_H

/* Once. Failures become warnings. Later snapshots do nothing. */
void pi_write_final_results(void);

void pi_files_after_fork(void);

#endif
