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

static bool receive(const struct merge *merge, int from, struct pi_results *results)
{
    const struct pi_mpi *mpi = merge->mpi;
    int64_t deadline = pi_steady_time() + merge->patience_ns, size = 0;
    struct pi_mpi_status status;
    int has_come = 0;
    while (mpi->Iprobe(from, TAG, merge->comm, &has_come, &status) == 0 && !has_come &&
           pause_before(deadline))
        continue;
    if (!has_come || mpi->Get_elements_x(&status, mpi->byte, &size) != 0)
        return false;
    char *packed = malloc((size_t)size + 1);
    pi_word request = NULL;
    if (!packed ||
        mpi->Irecv(packed, (int)size, mpi->byte, from, TAG, merge->comm, &request) != 0 ||
        !complete(merge, request))
        return false; // NOLINT(clang-analyzer-unix.Malloc)
    bool is_merged = results && succeeds(pi_results_merge(results, packed, (size_t)size));
    free(packed);
    return is_merged;
}

/* Without results the message is empty, so that the receiver need not wait. */
static bool send(const struct merge *merge, int to, const struct pi_results *results)
{
    const struct pi_mpi *mpi = merge->mpi;
    char *packed = NULL;
    size_t size = 0;
    if (!results || !succeeds(pi_results_format(results, PI_RESULTS_PACKED, &packed, &size)) ||
        size > INT_MAX)
        size = 0;
    pi_word request = NULL;
    if (mpi->Isend(packed, (int)size, mpi->byte, to, TAG, merge->comm, &request) != 0 ||
        !complete(merge, request))
        return false;
    free(packed);
    return size > 0;
}

static void merge_and_report(const struct merge *merge, int rank, int size)
{
    struct pi_results *results = NULL;
    pi_error_destroy(pi_results_take(0, &results));
    bool is_whole = results != NULL;
    int64_t distance = 1;
    for (; distance < size && !(rank & distance); distance *= 2)
        if (rank + distance < size)
            is_whole &= receive(merge, (int)(rank + distance), results);
    if (rank == 0 && results)
        pi_measure_report(results);
    else if (rank > 0 && send(merge, (int)(rank - distance), results))
        pi_measure_report(NULL);
    if (!is_whole)
        pi_measure_warn("the merged report lacks the results of some ranks");
    pi_results_destroy(results);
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
    if (mpi->Comm_idup(mpi->world, &comm, &request) != 0 || !complete(&merge, request)) {
        pi_measure_warn("the ranks are not merged: some lack the MPI connector, or did not reach "
                        "MPI_Finalize within PROFILEINSIGHT_MPI_WAIT seconds");
        return;
    }
    merge.comm = comm;
    merge_and_report(&merge, rank, size);
    mpi->Comm_free(&comm);
}
