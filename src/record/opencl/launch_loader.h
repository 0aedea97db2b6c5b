/* A loader without layers never loads our library, so only the launcher can tell the user. */
#ifndef PI_RECORD_OPENCL_LAUNCH_LOADER_H
#define PI_RECORD_OPENCL_LAUNCH_LOADER_H

#include <stdbool.h>

#define PI_LOADER_WITHOUT_LAYERS                                                                   \
    "OpenCL is not recorded: the job's libOpenCL, which may be CUDA's, takes no layers. Put that " \
    "of ocl-icd 2.3 or later in LD_PRELOAD"

bool pi_is_loader_without_layers(const char *path);

#endif
