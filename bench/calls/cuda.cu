// What CUDA calls cost the thread that makes them.
#include "timing.h"

static cudaStream_t stream;
static float *memory;

__global__ void idle()
{
}

static void drain()
{
    if (cudaStreamSynchronize(stream) != cudaSuccess)
        exit(EXIT_FAILURE);
}

int main()
{
    if (cudaStreamCreate(&stream) != cudaSuccess || cudaMalloc(&memory, 8) != cudaSuccess)
        return EXIT_FAILURE;
    auto launch = [] { idle<<<1, 1, 0, stream>>>(); };
    auto copy = [] { cudaMemcpyAsync(memory, memory + 1, 4, cudaMemcpyDeviceToDevice, stream); };
    time_calls("cudaLaunchKernel", nothing, launch, drain);
    time_calls("cudaMemcpyAsync", nothing, copy, drain);
    time_calls("cudaStreamSynchronize", nothing, drain, nothing);
}
