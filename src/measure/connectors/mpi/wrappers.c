/*
 * Each call is wrapped under both its names, since Fortran's bindings go straight to PMPI_. A
 * wrapper calls the next function of its own name, so other PMPI tools keep working.
 */
#include "measure/connectors/mpi/mpi_connector.h"

/* MPI_ERR_OTHER or a neighbour of it. */
#define NO_MPI 16

struct wrapper {
    const char *symbol, *name;
    size_t argument_count;
    enum pi_mpi_rule rule;
    _Atomic(void *) next;
};

/* What MPI calls of itself is not the program's. */
static PI_PER_THREAD bool is_inside;

/* A function ignores the arguments past its own. */
static int pass_on(void *function, const pi_word *a)
{
    return ((int (*)(pi_word, pi_word, pi_word, pi_word, pi_word, pi_word, pi_word, pi_word,
                     pi_word, pi_word, pi_word, pi_word, pi_word))function)(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static void tell_rank(const struct pi_mpi *mpi)
{
    int rank, size;
    if (mpi->Comm_rank(mpi->world, &rank) == 0 && mpi->Comm_size(mpi->world, &size) == 0)
        pi_measure_set_rank(rank, size);
}

static int measure(const struct pi_mpi *mpi, const struct wrapper *wrapper, void *next,
                   pi_word *arguments)
{
    enum pi_mpi_rule rule = wrapper->rule;
    if (rule == PI_MPI_FINALIZE) {
        bool has_entered = pi_measure_enter();
        pi_mpi_merge(mpi);
        if (has_entered)
            pi_measure_leave();
        return pass_on(next, arguments);
    }
    /* Only the status tells how long a message was. */
    struct pi_mpi_status own_status;
    pi_word *last = &arguments[wrapper->argument_count - 1], given = *last;
    if ((rule == PI_MPI_RECEIVE || rule == PI_MPI_SEND_RECEIVE) && given == mpi->no_status)
        *last = &own_status;

    pi_region_begin_static(wrapper->name);
    int result = pass_on(next, arguments);
    if (result == 0 && rule == PI_MPI_INIT)
        tell_rank(mpi);
    else if (result == 0 && rule != PI_MPI_NO_DATA)
        pi_mpi_count_bytes(mpi, rule, arguments, wrapper->argument_count);
    pi_region_end(wrapper->name);
    *last = given;
    return result;
}

static int call(struct wrapper *wrapper, const void *caller, pi_word *arguments)
{
    void *next = pi_hidden_function(&wrapper->next, wrapper->symbol, caller);
    if (!next)
        return NO_MPI;
    const struct pi_mpi *mpi = !is_inside && pi_measure_is_on() ? pi_mpi_identify(caller) : NULL;
    if (!mpi)
        return pass_on(next, arguments);
    is_inside = true;
    int result = measure(mpi, wrapper, next, arguments);
    is_inside = false;
    return result;
}

#define PARAMETERS_0 void
#define PARAMETERS_1 pi_word a1
#define PARAMETERS_2 PARAMETERS_1, pi_word a2
#define PARAMETERS_3 PARAMETERS_2, pi_word a3
#define PARAMETERS_4 PARAMETERS_3, pi_word a4
#define PARAMETERS_5 PARAMETERS_4, pi_word a5
#define PARAMETERS_6 PARAMETERS_5, pi_word a6
#define PARAMETERS_7 PARAMETERS_6, pi_word a7
#define PARAMETERS_8 PARAMETERS_7, pi_word a8
#define PARAMETERS_9 PARAMETERS_8, pi_word a9
#define PARAMETERS_10 PARAMETERS_9, pi_word a10
#define PARAMETERS_11 PARAMETERS_10, pi_word a11
#define PARAMETERS_12 PARAMETERS_11, pi_word a12
#define PARAMETERS_13 PARAMETERS_12, pi_word a13
#define ARGUMENTS_0 NULL
#define ARGUMENTS_1 a1
#define ARGUMENTS_2 ARGUMENTS_1, a2
#define ARGUMENTS_3 ARGUMENTS_2, a3
#define ARGUMENTS_4 ARGUMENTS_3, a4
#define ARGUMENTS_5 ARGUMENTS_4, a5
#define ARGUMENTS_6 ARGUMENTS_5, a6
#define ARGUMENTS_7 ARGUMENTS_6, a7
#define ARGUMENTS_8 ARGUMENTS_7, a8
#define ARGUMENTS_9 ARGUMENTS_8, a9
#define ARGUMENTS_10 ARGUMENTS_9, a10
#define ARGUMENTS_11 ARGUMENTS_10, a11
#define ARGUMENTS_12 ARGUMENTS_11, a12
#define ARGUMENTS_13 ARGUMENTS_12, a13

#define DEFINE(symbol, name, count, rule)                                                          \
    PI_EXPORT int symbol(PARAMETERS_##count)                                                       \
    {                                                                                              \
        static struct wrapper wrapper = {#symbol, "MPI_" #name, count, PI_MPI_##rule, NULL};       \
        pi_word arguments[PI_MPI_MOST_ARGUMENTS] = {ARGUMENTS_##count};                            \
        return call(&wrapper, __builtin_return_address(0), arguments);                             \
    }
#define WRAP(name, count, rule)                                                                    \
    DEFINE(MPI_##name, name, count, rule)                                                          \
    DEFINE(PMPI_##name, name, count, rule)

#include "measure/connectors/mpi/calls.h"
