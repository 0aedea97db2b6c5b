/*
 * How `record` and the processes of its job talk: variables one way, small files the other. No
 * signal reaches the job, and it works across the hosts that share the recording's folder.
 */
#ifndef PI_RECORD_PROTOCOL_H
#define PI_RECORD_PROTOCOL_H

#include <limits.h>

#include "base/rank.h"

/* Of the files that `record` writes. */
#define PI_RECORDING_FORMAT 1

#define PI_RECORD_FOLDER "PROFILEINSIGHT_RECORD_FOLDER" /* An absolute path. */
/* Each of these is a number, and unset unless the user asked. */
#define PI_RECORD_START "PROFILEINSIGHT_RECORD_START_NS" /* Since 1970: the end of the delay. */
#define PI_RECORD_DURATION "PROFILEINSIGHT_RECORD_DURATION_NS"
#define PI_RECORD_STEPS "PROFILEINSIGHT_RECORD_STEPS"
/* 1: capture N begins once the folder "capture-N" exists, and its files go there. */
#define PI_RECORD_ON_REQUEST "PROFILEINSIGHT_RECORD_ON_REQUEST"
/* The hook sets it to the id of a process that PyTorch's profiler records. */
#define PI_RECORD_PYTORCH "PROFILEINSIGHT_RECORD_PYTORCH"

/* The toolkit passes its regions on to this library. */
#define PI_RECORD_LIBRARY "PROFILEINSIGHT_RECORD_LIBRARY"

#define PI_DEFAULT_DURATION (5 * PI_SECOND)
/* Of a job that has not used a GPU. It is longer, since the job may still be starting up. */
#define PI_DEFAULT_HOST_DURATION (30 * PI_SECOND)

/* Of the one thread that the injected library adds to a process. */
#define PI_SINK_THREAD_NAME "pi-record"

/*
 * Holds "HOST-PID.status" for each process that has something to say, in lines:
 *   claim WHO   it will decide when it is captured
 *   release     it will not after all
 *   begin N     capture N, which is 0 unless captures are requested
 *   writing     it has stopped recording, and what it does until the end is not the job's work
 *   end N       its trace is complete, or has failed
 *   exit N NS   the same, but since the process ends, after NS of work on a GPU
 *   site ADDRESS OWN PATH   calls in its trace return to ADDRESS, which is OWN in that file
 *   note TEXT   for the user
 * Once the file "closed" is there, the verdict is given and no capture begins unrequested.
 */
#define PI_CONTROL_FOLDER ".control"
#define PI_CLOSED_FILE "closed"

#define PI_TRACE_SUFFIX ".trace.json"
#define PI_SAMPLES_SUFFIX ".samples.json"

struct pi_path {
    char text[PATH_MAX];
};

/* Empty if it is too long. */
struct pi_path pi_format_path(const char *format, ...) PI_PRINTF(1, 2);
bool pi_path_exists(const char *path);

/* Where the files of a capture go. */
struct pi_path pi_capture_folder(const char *folder, int capture);
struct pi_path pi_control_file(const char *folder, const char *name);

struct pi_own_host {
    char text[HOST_NAME_MAX + 1];
};
struct pi_own_host pi_own_host(void);

/* The number in a variable, or -1. */
int64_t pi_variable_number(const char *name);

#endif
