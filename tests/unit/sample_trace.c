#include "sample_trace.h"

#include "support.h"

static void open_event(FILE *out, const char *category, const char *name, int process, int start_us,
                       int duration_us)
{
    fprintf(out,
            "{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d, "
            "\"ts\": %d.250, \"dur\": %d, \"args\": {",
            category, name, process, process, start_us, duration_us);
}

static void put_step(FILE *out, int step, int process)
{
    int start_us = 5000000 + step * 10000;
    char marker[32];
    snprintf(marker, sizeof marker, "ProfilerStep#%d", step);
    open_event(out, "user_annotation", marker, process, start_us, 10000);
    fputs("}},\n", out);
    open_event(out, "python_function", "train.py(12): train_step", process, start_us, 10000);
    fprintf(out, "\"Python id\": %d}},\n", step + 1);
    open_event(out, "user_annotation",
               "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", process, start_us,
               6000);
    fputs("}},\n", out);
    open_event(out, "cpu_op", "aten::mm", process, start_us + 6000, 100);
    /* The note looks like the start of an event to a thread that lands in it. */
    fputs("\"Input type\": [\"float\", \"float\"], ", out);
    fputs("\"Input Dims\": [[64, 32], [32, 8]], \"note\": [{\"a\": 1}, {\"ph\": \"X\"}]}},\n", out);
    open_event(out, "cuda_runtime", "cudaLaunchKernel", process, start_us + 6020, 20);
    fprintf(out, "\"correlation\": %d}},\n", step + 1);
    open_event(out, "kernel", "ampere_sgemm_64x32_nn", 0, start_us + 6050, 3000);
    fprintf(out, "\"device\": 0, \"stream\": 7, \"correlation\": %d}}", step + 1);
}

char *sample_trace(int steps, int rank, int world_size)
{
    struct buffer buffer;
    FILE *out = buffer_open(&buffer);
    fprintf(out,
            "{\"deviceProperties\": [{\"id\": 0, \"name\": \"Test GPU\"}], "
            "\"distributedInfo\": {\"rank\": %d, \"world_size\": %d}, \"traceEvents\": [\n",
            rank, world_size);
    for (int step = 0; step < steps; step++) {
        put_step(out, step, 100 + rank);
        fputs(step + 1 < steps ? ",\n" : "\n", out);
    }
    fputs("], \"traceName\": \"sample\"}\n", out);
    return buffer_close(&buffer);
}
