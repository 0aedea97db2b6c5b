/* The log of `gpu log`, which `record` keeps too. */
#ifndef PI_CLI_MONITOR_LOG_H
#define PI_CLI_MONITOR_LOG_H

#include "cli/gpu/commands.h"
#include "cli/monitor/log_file.h"

struct pi_gpu_log {
    struct pi_gpu_selection selection;
    struct pi_log_file file;
    char *heading;
};

/* Then select the devices, name the file and open it. Release it even on failure. */
struct pi_error *pi_gpu_log_init(struct pi_gpu_log *log, const char *host);
void pi_gpu_log_deinit(struct pi_gpu_log *log);

/* Appends a sample of each device. */
struct pi_error *pi_gpu_log_round(struct pi_gpu_log *log);

#endif
