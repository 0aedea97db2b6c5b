/* The real NCCL marks a call before it looks at the communicator, so this needs no GPU. */
#include <cuda.h>
#include <nccl.h>

int main(void)
{
    cuInit(0);
    ncclAllReduce(NULL, NULL, 1000, ncclFloat, ncclSum, NULL, NULL);
    ncclBroadcast(NULL, NULL, 5, ncclInt, 1, NULL, NULL);
    ncclReduce(NULL, NULL, 6, ncclInt8, ncclSum, 1, NULL, NULL);
    ncclSend(NULL, 10, ncclDouble, 3, NULL, NULL);
    ncclRecv(NULL, 7, ncclHalf, 2, NULL, NULL);
}
