#include <stdio.h>

int cudaMalloc(void **out, size_t size);
int cudaMallocHost(void **out, size_t size);
int cudaMallocPitch(void **out, size_t *pitch, size_t width, size_t height);
int cudaFree(void *memory);

int main(void)
{
    void *memory = NULL;
    size_t pitch = 0;
    printf("%d", cudaMalloc(&memory, 4096));
    printf(" %d", cudaFree(memory));
    printf(" %d", cudaMalloc(&memory, (size_t)1 << 60));
    printf(" %d", cudaMallocHost(&memory, 100));
    printf(" %d\n", cudaMallocPitch(&memory, &pitch, 600, 3));
    return 0;
}
