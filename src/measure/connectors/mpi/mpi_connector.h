/*
 * One library serves Open MPI and the MPICH family, and is built with neither's header. That works
 * because every argument in MPI is an integer or a pointer, and so takes one word of a call.
 */
#ifndef PI_MEASURE_CONNECTORS_MPI_MPI_CONNECTOR_H
#define PI_MEASURE_CONNECTORS_MPI_MPI_CONNECTOR_H

#include "measure/connectors/connector.h"

#define PI_MPI_MOST_ARGUMENTS 13

/* An argument. Of an int, and so of MPICH's handles, only the low half has meaning. */
typedef void *pi_word;

/* Has room for any MPI_Status. */
struct pi_mpi_status {
    uint64_t words[8];
};

/* The MPI that the process has loaded. Its functions are the library's own, and never ours. */
struct pi_mpi {
    pi_word world, byte, in_place, no_status;
    size_t handle_size;

    int (*Comm_rank)(pi_word comm, int *rank);
    int (*Comm_size)(pi_word comm, int *size);
    int (*Comm_test_inter)(pi_word comm, int *is_inter);
    int (*Comm_idup)(pi_word comm, pi_word *copy, pi_word *request);
    int (*Comm_free)(pi_word *comm);
    int (*Type_size_x)(pi_word type, int64_t *size);
    int (*Get_elements_x)(const void *status, pi_word type, int64_t *count);
    int (*Isend)(const void *data, int count, pi_word type, int to, int tag, pi_word comm,
                 pi_word *request);
    int (*Irecv)(void *data, int count, pi_word type, int from, int tag, pi_word comm,
                 pi_word *request);
    int (*Iprobe)(int from, int tag, pi_word comm, int *has_come, void *status);
    int (*Test)(pi_word *request, int *is_done, void *status);
};

/* NULL, after one warning, if its handles are of no kind that we know. */
const struct pi_mpi *pi_mpi_identify(const void *caller);

/* Where a call's arguments say how much it moves. A nonblocking twin has the same rule. */
enum pi_mpi_rule {
    PI_MPI_NO_DATA,
    PI_MPI_SEND,
    PI_MPI_RECEIVE, /* The last argument is a status, as with the next. */
    PI_MPI_SEND_RECEIVE,
    PI_MPI_POST,
    PI_MPI_GET,
    PI_MPI_BCAST,
    PI_MPI_REDUCE,
    PI_MPI_ALLREDUCE,
    PI_MPI_EXSCAN,
    PI_MPI_REDUCE_SCATTER,
    PI_MPI_REDUCE_SCATTER_BLOCK,
    PI_MPI_GATHER,
    PI_MPI_GATHERV,
    PI_MPI_SCATTER,
    PI_MPI_SCATTERV,
    PI_MPI_ALLGATHER,
    PI_MPI_ALLGATHERV,
    PI_MPI_ALLTOALL,
    PI_MPI_ALLTOALLV,
    PI_MPI_ALLTOALLW,
    PI_MPI_INIT,
    PI_MPI_FINALIZE,
};

void pi_mpi_describe_counters(void);

/* Credit the bytes of a call that has succeeded to the innermost region. */
void pi_mpi_count_bytes(const struct pi_mpi *mpi, enum pi_mpi_rule rule, const pi_word *arguments,
                        size_t count);

/* Gather all ranks' results at rank 0, which reports them. Every rank calls it. */
void pi_mpi_merge(const struct pi_mpi *mpi);

#endif
