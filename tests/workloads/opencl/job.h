/* What the OpenCL jobs share: arguments, a queue, two kernels, timed steps and checked results. */
#ifndef JOB_H
#define JOB_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>

#define CHECK(call) check((call), #call)
#define GROUP_SIZE ((size_t)64)

struct job {
    bool is_fixed;
    int steps;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel scale; /* Multiplies each value by a factor. */
    cl_kernel relax; /* Replaces each value by relaxed(value, rounds). */
};

void check(cl_int status, const char *call);
struct job open_job(int argc, char **argv);
cl_mem new_buffer(const struct job *job, size_t count);
void set_arguments(const struct job *job, cl_mem values, int rounds);
void scale(const struct job *job, cl_mem values, size_t count, float factor);
float relaxed(float value, long rounds);
double now_ms(void);

/* After a few steps of warm-up, prints the median time of one. Each must wait for its work. */
void run_steps(const struct job *job, void (*step)(const struct job *job));

/* Exits unless the two are close. */
void check_result(float got, float wanted);

#endif
