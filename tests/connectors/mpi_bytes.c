/* On three ranks: each rule for bytes, with rubbish in the arguments that the standard ignores. */
#include <assert.h>
#include <stddef.h>

#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define IGNORED -7, MPI_DATATYPE_NULL

static int in[64], out[64], rank;

static void point_to_point(void)
{
    MPI_Status status;
    MPI_Request requests[2];
    int count;
    if (rank == 0) {
        MPI_Send(in, 3, MPI_INT, 1, 5, WORLD);
        MPI_Send(in, 4, MPI_INT, 2, 5, WORLD);
        MPI_Send(in, 50, MPI_INT, MPI_PROC_NULL, 5, WORLD);
    } else if (rank == 1) {
        MPI_Recv(out, 64, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_INT, &count);
        assert(count == 3 && status.MPI_TAG == 5);
    } else {
        MPI_Recv(out, 64, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Datatype spread;
    MPI_Type_vector(2, 1, 10, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    MPI_Irecv(out, 9, MPI_INT, (rank + 2) % 3, 0, WORLD, &requests[0]);
    MPI_Isend(in, 1, spread, (rank + 1) % 3, 0, WORLD, &requests[1]);
    MPI_Wait(&requests[0], &status);
    MPI_Wait(&requests[1], &status);
    MPI_Sendrecv(in, rank + 1, MPI_INT, (rank + 1) % 3, 0, out, 64, MPI_INT, (rank + 2) % 3, 0,
                 WORLD, MPI_STATUS_IGNORE);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    assert(MPI_Ssend(in, 1, MPI_INT, 99, 0, WORLD) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void collectives(void)
{
    const int counts[] = {1, 2, 3}, places[] = {0, 8, 16}, own[] = {rank + 1, rank + 1, rank + 1};
    MPI_Request request;
    MPI_Status status;
    MPI_Bcast(in, 5, MPI_INT, 1, WORLD);
    MPI_Reduce(in, out, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Iallreduce(MPI_IN_PLACE, out, 3, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, &status);
    MPI_Exscan(in, out, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(in, out, 2, MPI_INT, MPI_SUM, WORLD);
    if (rank == 1) {
        MPI_Gather(MPI_IN_PLACE, IGNORED, out, 2, MPI_INT, 1, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, IGNORED, out, counts, places, MPI_INT, 1, WORLD);
        MPI_Scatter(in, 2, MPI_INT, MPI_IN_PLACE, IGNORED, 1, WORLD);
        MPI_Scatterv(in, counts, places, MPI_INT, MPI_IN_PLACE, IGNORED, 1, WORLD);
    } else {
        MPI_Gather(in, 2, MPI_INT, NULL, IGNORED, 1, WORLD);
        MPI_Gatherv(in, rank + 1, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1, WORLD);
        MPI_Scatter(NULL, IGNORED, out, 2, MPI_INT, 1, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, out, rank + 1, MPI_INT, 1, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, IGNORED, out, 2, MPI_INT, WORLD);
    MPI_Allgatherv(in, rank + 1, MPI_INT, out, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(in, 2, MPI_INT, out, 2, MPI_INT, WORLD);
    MPI_Alltoallv(in, counts, places, MPI_INT, out, own, places, MPI_INT, WORLD);

    const int ones[] = {1, 1, 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    MPI_Alltoallw(in, ones, places, types, out, ones, places, own_types, WORLD);
}

static void others(void)
{
    MPI_Win window;
    int *shown;
    MPI_Win_allocate(sizeof out, sizeof *out, MPI_INFO_NULL, WORLD, &shown, &window);
    MPI_Win_fence(0, window);
    MPI_Put(in, 2, MPI_INT, (rank + 1) % 3, 0, 2, MPI_INT, window);
    MPI_Get(out, 3, MPI_INT, (rank + 1) % 3, 8, 3, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    MPI_Comm group, between;
    MPI_Request request;
    MPI_Status status;
    MPI_Comm_split(WORLD, rank > 0, rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank == 0, 7, &between);
    MPI_Ibcast(in, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, between, &request);
    MPI_Wait(&request, &status);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    point_to_point();
    collectives();
    others();
    return MPI_Finalize();
}
