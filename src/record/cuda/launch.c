#include "record/launch.h"

#include <string.h>
#include <unistd.h>

/* Each variable names one library. Only a process that uses CUDA or NVTX loads it. */
static const char *inject(struct pi_launch *launch, const char *variable)
{
    const char *old = pi_launch_variable(launch, variable);
    if (access(launch->library, R_OK) != 0)
        return "libprofileinsight-record.so is missing from this installation";
    if (old && *old && strcmp(old, launch->library) != 0) {
        const char *reason =
            pi_arena_format(&launch->arena, "another tool is injected through %s", variable);
        return reason ? reason : "another tool is injected";
    }
    pi_launch_set(launch, variable, launch->library);
    return NULL;
}

static const char *prepare_cuda(struct pi_launch *launch)
{
    return inject(launch, "CUDA_INJECTION64_PATH");
}

static const char *prepare_nvtx(struct pi_launch *launch)
{
    return inject(launch, "NVTX_INJECTION64_PATH");
}

const struct pi_launch_row pi_launch_cuda = {"cuda", prepare_cuda};
const struct pi_launch_row pi_launch_nvtx = {"nvtx", prepare_nvtx};
