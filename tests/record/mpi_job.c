/* Rank 1 comes late to each step's collective. */
#include <mpi.h>
#include <unistd.h>

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 8; step++) {
        int sum;
        usleep(rank == 1 ? 20000 : 0);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
