#include "job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WARMUP_STEPS 2
#define DEFAULT_STEPS 30

static const char *source = "kernel void relax(global float *values, int rounds) {\n"
                            "    float value = values[get_global_id(0)];\n"
                            "    for (int i = 0; i < rounds; i++)\n"
                            "        value = value * 0.999f + 0.001f;\n"
                            "    values[get_global_id(0)] = value;\n"
                            "}\n"
                            "kernel void scale(global float *values, float factor) {\n"
                            "    values[get_global_id(0)] *= factor;\n"
                            "}\n";

float relaxed(float value, long rounds)
{
    return (float)(1 + (value - 1) * pow(0.999, (double)rounds));
}

void check(cl_int status, const char *call)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s: error %d\n", call, status);
    exit(EXIT_FAILURE);
}

struct job open_job(int argc, char **argv)
{
    struct job job = {.steps = argc == 3 ? atoi(argv[2]) : DEFAULT_STEPS};
    job.is_fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    if (argc < 2 || argc > 3 || job.steps < 1 ||
        (!job.is_fixed && strcmp(argv[1], "faulty") != 0)) {
        fprintf(stderr, "usage: %s faulty|fixed [STEPS]\n", argv[0]);
        exit(2);
    }
    cl_platform_id platform;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &job.device, NULL));
    job.context = clCreateContext(NULL, 1, &job.device, NULL, NULL, &status);
    check(status, "clCreateContext");
    job.queue = clCreateCommandQueue(job.context, job.device, 0, &status);
    check(status, "clCreateCommandQueue");
    cl_program program = clCreateProgramWithSource(job.context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(program, 1, &job.device, NULL, NULL, NULL));
    job.relax = clCreateKernel(program, "relax", &status);
    check(status, "clCreateKernel");
    job.scale = clCreateKernel(program, "scale", &status);
    check(status, "clCreateKernel");
    return job;
}

cl_mem new_buffer(const struct job *job, size_t count)
{
    cl_int status;
    size_t bytes = count * sizeof(float);
    cl_mem buffer = clCreateBuffer(job->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "clCreateBuffer");
    CHECK(clEnqueueFillBuffer(job->queue, buffer, &(float){0}, sizeof(float), 0, bytes, 0, NULL,
                              NULL));
    return buffer;
}

void set_arguments(const struct job *job, cl_mem values, int rounds)
{
    CHECK(clSetKernelArg(job->relax, 0, sizeof values, &values));
    CHECK(clSetKernelArg(job->relax, 1, sizeof rounds, &rounds));
}

void scale(const struct job *job, cl_mem values, size_t count, float factor)
{
    CHECK(clSetKernelArg(job->scale, 0, sizeof values, &values));
    CHECK(clSetKernelArg(job->scale, 1, sizeof factor, &factor));
    CHECK(clEnqueueNDRangeKernel(job->queue, job->scale, 1, NULL, &count, &(size_t){GROUP_SIZE}, 0,
                                 NULL, NULL));
}

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void run_steps(const struct job *job, void (*step)(const struct job *job))
{
    double *times = calloc((size_t)job->steps, sizeof *times);
    check(times ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "calloc");
    for (int i = -WARMUP_STEPS; i < job->steps; i++) {
        double start = now_ms();
        step(job);
        times[i < 0 ? 0 : i] = now_ms() - start;
    }
    qsort(times, (size_t)job->steps, sizeof *times, compare);
    printf("%s: %.4f ms a step\n", job->is_fixed ? "fixed" : "faulty", times[job->steps / 2]);
    free(times);
}

void check_result(float got, float wanted)
{
    if (fabsf(got - wanted) <= 1e-3f)
        return;
    fprintf(stderr, "a result is %g, not %g\n", got, wanted);
    exit(EXIT_FAILURE);
}
