/* Compiles only if our declarations of OpenCL agree with Khronos's own headers. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stddef.h>

#include "record/opencl/api.h"

#define SAME_CONSTANT(name, value) _Static_assert((long)CL_##name == PI_CL_##name, #name);
PI_CL_CONSTANTS(SAME_CONSTANT)

#define SAME_FUNCTION(place, result, name, ...)                                                    \
    _Static_assert(offsetof(cl_icd_dispatch, name) == (place) * sizeof(void *) &&                  \
                       __builtin_types_compatible_p(__typeof__(((cl_icd_dispatch *)0)->name),      \
                                                    __typeof__(pi_cl_next.name)),                  \
                   #name);
PI_CL_USED(SAME_FUNCTION)
PI_CL_TRACED(SAME_FUNCTION)
