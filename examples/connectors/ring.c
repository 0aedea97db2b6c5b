/*
 * An MPI program that knows nothing of the toolkit: it passes a block round a ring, and adds up.
 *
 *     mpicc ring.c -o ring
 *     mpirun -n 3 profileinsight time --with mpi -- ./ring
 */
#include <stdio.h>

#include <mpi.h>

#define LENGTH 1000
#define ROUNDS 10

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double block[LENGTH] = {rank}, total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Sendrecv_replace(block, LENGTH, MPI_DOUBLE, (rank + 1) % size, 0,
                             (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(block, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("total %g\n", total);
    return MPI_Finalize();
}
