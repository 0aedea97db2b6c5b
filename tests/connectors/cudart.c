/* Stands in for CUDA's runtime on a machine with a GPU, as to allocating. */
#include <stdlib.h>

int cudaMalloc(void **out, size_t size)
{
    *out = size < 1000000 ? malloc(size) : NULL;
    return *out ? 0 : 2;
}

int cudaMallocHost(void **out, size_t size)
{
    return cudaMalloc(out, size);
}

int cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(out, *pitch * height);
}

int cudaFree(void *memory)
{
    free(memory);
    return 0;
}
