#include "record/launch.h"

#include <unistd.h>

/* Loaders without layers, and jobs without OpenCL, ignore the variable. */
static const char *prepare(struct pi_launch *launch)
{
    if (access(launch->library, R_OK) != 0)
        return "libprofileinsight-record.so is missing from this installation";
    pi_launch_prepend(launch, "OPENCL_LAYERS", launch->library);
    return NULL;
}

const struct pi_launch_row pi_launch_opencl = {"opencl", prepare};
