/*
 * Merging over the ranks, along a binomial tree. Some ranks may lack the connector, so nothing here
 * blocks: past a deadline each rank reports alone, and what MPI still holds is never freed.
 */
#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "measure/connectors/mpi/mpi_connector.h"

#define TAG 0
#define POLL_NS (200 * PI_US)

struct merge {
    const struct pi_mpi *mpi;
    pi_word comm;
    int64_t patience_ns; /* For each thing that is waited for. */
};

/* False when it is time to give up. */
static bool pause_before(int64_t deadline)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    return pi_steady_time() < deadline;
}

static bool complete(const struct merge *merge, pi_word request)
{
    int64_t deadline = pi_steady_time() + merge->patience_ns;
    struct pi_mpi_status status;
    int is_done = 0;
    while (merge->mpi->Test(&request, &is_done, &status) == 0 && !is_done && pause_before(deadline))
        continue;
    return is_done;
}

static bool succeeds(struct pi_error *error)
{
    bool has_succeeded = !error;
    pi_error_destroy(error);
    return has_succeeded;
}

/* To be freed. NULL if nothing came, or an empty message, which says that its sender failed. */
static char *receive(const struct merge *merge, int64_t from, size_t *size)
{
    const struct pi_mpi *mpi = merge->mpi;
    int64_t deadline = pi_steady_time() + merge->patience_ns, count = 0;
    struct pi_mpi_status status;
    int has_come = 0;
    while (mpi->Iprobe((int)from, TAG, merge->comm, &has_come, &status) == 0 && !has_come &&
           pause_before(deadline))
        continue;
    if (!has_come || mpi->Get_elements_x(&status, mpi->byte, &count) != 0)
        return NULL;
    *size = (size_t)count;
    char *data = *size ? malloc(*size) : NULL;
    pi_word request = NULL;
    if ((*size && !data) ||
        mpi->Irecv(data, (int)count, mpi->byte, (int)from, TAG, merge->comm, &request) != 0 ||
        !complete(merge, request))
        return NULL; // NOLINT(clang-analyzer-unix.Malloc)
    return data;
}

/* After false, MPI may still read the data. */
static bool send(const struct merge *merge, int64_t to, const char *data, size_t size)
{
    const struct pi_mpi *mpi = merge->mpi;
    pi_word request = NULL;
    return mpi->Isend(data, (int)size, mpi->byte, (int)to, TAG, merge->comm, &request) == 0 &&
           complete(merge, request);
}

static bool merge_child(const struct merge *merge, int64_t child, struct pi_results *results)
{
    size_t size = 0;
    char *packed = receive(merge, child, &size);
    bool is_merged = packed && results && succeeds(pi_results_merge(results, packed, size));
    free(packed);
    return is_merged;
}

/* True if the parent answers that rank 0 has reported for all. */
static bool hand_up(const struct merge *merge, int64_t parent, const struct pi_results *results)
{
    char *packed = NULL;
    size_t size = 0;
    if (!results || !succeeds(pi_results_format(results, PI_RESULTS_PACKED, &packed, &size)) ||
        size > INT_MAX)
        size = 0;
    if (!send(merge, parent, packed, size))
        return false;
    free(packed);
    char *answer = receive(merge, parent, &size);
    bool is_reported = answer != NULL;
    free(answer);
    return is_reported;
}

/* All or nothing: a report that lacked some ranks would be taken for the job's. */
static bool merge_and_report(const struct merge *merge, int rank, int size)
{
    struct pi_results *results = NULL;
    bool is_whole = succeeds(pi_results_take(0, &results));
    int64_t distance = 1;
    for (; distance < size && !(rank & distance); distance *= 2)
        if (rank + distance < size)
            is_whole &= merge_child(merge, rank + distance, results);
    if (rank > 0)
        is_whole = hand_up(merge, rank - distance, is_whole ? results : NULL);
    while ((distance /= 2) > 0)
        if (rank + distance < size)
            send(merge, rank + distance, "1", is_whole);
    if (is_whole)
        pi_measure_report(rank == 0 ? results : NULL);
    pi_results_destroy(results);
    return is_whole;
}

void pi_mpi_merge(const struct pi_mpi *mpi)
{
    double seconds = pi_at_most(strtod(pi_setting_get("MPI_WAIT"), NULL), 1e9);
    struct merge merge = {.mpi = mpi, .patience_ns = (int64_t)(seconds * PI_SECOND)};
    int rank, size;
    if (merge.patience_ns <= 0 || mpi->Comm_rank(mpi->world, &rank) != 0 ||
        mpi->Comm_size(mpi->world, &size) != 0 || size == 1)
        return;
    /* A communicator of our own, or the program's MPI_ANY_TAG could catch our messages. */
    static pi_word comm;
    pi_word request = NULL;
    bool is_merged = false;
    if (mpi->Comm_idup(mpi->world, &comm, &request) == 0 && complete(&merge, request)) {
        merge.comm = comm;
        is_merged = merge_and_report(&merge, rank, size);
    }
    if (is_merged)
        mpi->Comm_free(&comm);
    else
        pi_measure_warn("the ranks are not merged: some lack the MPI connector, or did not reach "
                        "MPI_Finalize within PROFILEINSIGHT_MPI_WAIT seconds");
}
