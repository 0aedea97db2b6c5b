/*
 * The data that a call takes from this rank and gives to it. An argument that the standard ignores,
 * as away from the root or with MPI_IN_PLACE, may hold anything and is never looked at.
 */
#include <string.h>

#include "measure/connectors/mpi/mpi_connector.h"

#define SENT "bytes_sent"
#define RECEIVED "bytes_received"
#define POSTED "bytes_posted"
/* This call does not move data that way. */
#define NONE (-1.0)

struct traffic {
    double sent, received;
};

struct call {
    const struct pi_mpi *mpi;
    const pi_word *arguments;
    int rank, size; /* In a collective's communicator. */
};

void pi_mpi_describe_counters(void)
{
    pi_counter_describe(SENT, "B", "Data given to MPI");
    pi_counter_describe(RECEIVED, "B", "Data got from MPI, except by nonblocking receives");
    pi_counter_describe(POSTED, "B", "Room offered to MPI's nonblocking receives");
}

static int integer(const struct call *call, int position)
{
    return (int)(intptr_t)call->arguments[position];
}

static double bytes_of(const struct call *call, double count, pi_word type)
{
    int64_t size = 0;
    if (count > 0)
        call->mpi->Type_size_x(type, &size);
    return count * (double)size;
}

/* These three take the positions of arguments. */
static double block(const struct call *call, int count, int type)
{
    return bytes_of(call, integer(call, count), call->arguments[type]);
}

static double own_block(const struct call *call, int counts, int type)
{
    return bytes_of(call, ((const int *)call->arguments[counts])[call->rank],
                    call->arguments[type]);
}

static double all_blocks(const struct call *call, int counts, int type)
{
    double count = 0;
    for (int i = 0; i < call->size; i++)
        count += ((const int *)call->arguments[counts])[i];
    return bytes_of(call, count, call->arguments[type]);
}

static double all_typed_blocks(const struct call *call, int counts, int types)
{
    size_t handle_size = call->mpi->handle_size;
    double bytes = 0;
    for (int i = 0; i < call->size; i++) {
        pi_word type = NULL;
        memcpy(&type, (const char *)call->arguments[types] + (size_t)i * handle_size, handle_size);
        bytes += bytes_of(call, ((const int *)call->arguments[counts])[i], type);
    }
    return bytes;
}

/* The position of a collective's communicator. A root comes just before it. */
static const int communicators[] = {
    [PI_MPI_BCAST] = 4,    [PI_MPI_REDUCE] = 6,         [PI_MPI_ALLREDUCE] = 5,
    [PI_MPI_EXSCAN] = 5,   [PI_MPI_REDUCE_SCATTER] = 5, [PI_MPI_REDUCE_SCATTER_BLOCK] = 5,
    [PI_MPI_GATHER] = 7,   [PI_MPI_GATHERV] = 8,        [PI_MPI_SCATTER] = 7,
    [PI_MPI_SCATTERV] = 8, [PI_MPI_ALLGATHER] = 6,      [PI_MPI_ALLGATHERV] = 7,
    [PI_MPI_ALLTOALL] = 6, [PI_MPI_ALLTOALLV] = 8,      [PI_MPI_ALLTOALLW] = 8,
};

/* A rank's own share counts like any other's, and MPI_IN_PLACE changes no figure. */
static struct traffic of_collective(const struct call *call, enum pi_mpi_rule rule)
{
    bool is_root = integer(call, communicators[rule] - 1) == call->rank;
    bool is_in_place = call->arguments[0] == call->mpi->in_place;
    double bytes;
    switch (rule) {
    case PI_MPI_BCAST:
        bytes = block(call, 1, 2);
        return (struct traffic){is_root ? bytes : NONE, is_root ? NONE : bytes};
    case PI_MPI_REDUCE:
        bytes = block(call, 2, 3);
        return (struct traffic){bytes, is_root ? bytes : NONE};
    case PI_MPI_ALLREDUCE: bytes = block(call, 2, 3); return (struct traffic){bytes, bytes};
    case PI_MPI_EXSCAN:
        bytes = block(call, 2, 3);
        return (struct traffic){bytes, call->rank > 0 ? bytes : NONE};
    case PI_MPI_REDUCE_SCATTER:
        return (struct traffic){all_blocks(call, 2, 3), own_block(call, 2, 3)};
    case PI_MPI_REDUCE_SCATTER_BLOCK:
        bytes = block(call, 2, 3);
        return (struct traffic){bytes * call->size, bytes};
    case PI_MPI_GATHER:
        bytes = is_root ? block(call, 4, 5) : block(call, 1, 2);
        return (struct traffic){bytes, is_root ? bytes * call->size : NONE};
    case PI_MPI_GATHERV:
        return is_root ? (struct traffic){own_block(call, 4, 6), all_blocks(call, 4, 6)}
                       : (struct traffic){block(call, 1, 2), NONE};
    case PI_MPI_SCATTER:
        bytes = is_root ? block(call, 1, 2) : block(call, 4, 5);
        return (struct traffic){is_root ? bytes * call->size : NONE, bytes};
    case PI_MPI_SCATTERV:
        return is_root ? (struct traffic){all_blocks(call, 1, 3), own_block(call, 1, 3)}
                       : (struct traffic){NONE, block(call, 5, 6)};
    case PI_MPI_ALLGATHER:
        bytes = block(call, 4, 5);
        return (struct traffic){bytes, bytes * call->size};
    case PI_MPI_ALLGATHERV: return (struct traffic){own_block(call, 4, 6), all_blocks(call, 4, 6)};
    case PI_MPI_ALLTOALL:
        bytes = block(call, 4, 5) * call->size;
        return (struct traffic){bytes, bytes};
    case PI_MPI_ALLTOALLV:
        bytes = all_blocks(call, 5, 7);
        return (struct traffic){is_in_place ? bytes : all_blocks(call, 1, 3), bytes};
    default:
        bytes = all_typed_blocks(call, 5, 7);
        return (struct traffic){is_in_place ? bytes : all_typed_blocks(call, 1, 3), bytes};
    }
}

/* Between two groups a rank's part follows other rules, and is left unknown. */
static bool find_place(struct call *call, pi_word comm)
{
    int is_inter = 1;
    return call->mpi->Comm_test_inter(comm, &is_inter) == 0 && !is_inter &&
           call->mpi->Comm_rank(comm, &call->rank) == 0 &&
           call->mpi->Comm_size(comm, &call->size) == 0;
}

/* MPI_PROC_NULL is negative in both families. */
static double for_peer(const struct call *call)
{
    return integer(call, 3) >= 0 ? block(call, 1, 2) : 0;
}

static double in_status(const struct pi_mpi *mpi, const void *status)
{
    int64_t bytes;
    return mpi->Get_elements_x(status, mpi->byte, &bytes) == 0 ? (double)bytes : NONE;
}

void pi_mpi_count_bytes(const struct pi_mpi *mpi, enum pi_mpi_rule rule, const pi_word *arguments,
                        size_t count)
{
    struct call call = {.mpi = mpi, .arguments = arguments};
    struct traffic traffic = {NONE, NONE};
    if (rule == PI_MPI_SEND || rule == PI_MPI_SEND_RECEIVE)
        traffic.sent = for_peer(&call);
    if (rule == PI_MPI_RECEIVE || rule == PI_MPI_SEND_RECEIVE)
        traffic.received = in_status(mpi, arguments[count - 1]);
    else if (rule == PI_MPI_GET)
        traffic.received = for_peer(&call);
    else if (rule == PI_MPI_POST)
        pi_counter_add(POSTED, block(&call, 1, 2));
    else if (rule >= PI_MPI_BCAST && rule <= PI_MPI_ALLTOALLW &&
             find_place(&call, arguments[communicators[rule]]))
        traffic = of_collective(&call, rule);
    if (traffic.sent >= 0)
        pi_counter_add(SENT, traffic.sent);
    if (traffic.received >= 0)
        pi_counter_add(RECEIVED, traffic.received);
}
