/* What the layer puts in place of OpenCL's functions. */
#ifndef PI_RECORD_OPENCL_CALLS_H
#define PI_RECORD_OPENCL_CALLS_H

#include "record/opencl/api.h"

#define PI_CL_DECLARE(place, result, name, ...) result pi_##name(__VA_ARGS__);
PI_CL_TRACED(PI_CL_DECLARE)

/* The address, unless it lies in the loader and so tells nothing of the job's code: then NULL. */
const void *pi_cl_caller(const void *return_address);

#endif
