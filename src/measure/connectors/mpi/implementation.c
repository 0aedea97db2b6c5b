/* Which MPI is this? Told by the symbols that its ABI obliges it to have. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "measure/connectors/mpi/mpi_connector.h"

static struct pi_mpi mpi;
static bool is_known;
static _Atomic(const void *) first_caller;

/* A program that names such an object has its own copy, which the library then uses too. */
static pi_word object(void *library, const char *name)
{
    void *copy = dlsym(RTLD_DEFAULT, name);
    return copy ? copy : dlsym(library, name);
}

static bool learn_handles(void *library, const char *path)
{
    bool is_open_mpi = dlsym(library, "ompi_mpi_comm_world") != NULL;
    bool is_mpich = dlsym(library, "MPIR_Dup_fn") != NULL;
    /* Either can be built with the standard ABI of MPI 5, whose handles are a third kind. */
    if (is_open_mpi == is_mpich || strstr(basename(path), "mpi_abi"))
        return false;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    if (is_open_mpi)
        mpi = (struct pi_mpi){.world = object(library, "ompi_mpi_comm_world"),
                              .byte = object(library, "ompi_mpi_byte"),
                              .in_place = (pi_word)1,
                              .no_status = NULL,
                              .handle_size = sizeof(void *)};
    else
        mpi = (struct pi_mpi){.world = (pi_word)0x44000000,
                              .byte = (pi_word)0x4c00010d,
                              .in_place = (pi_word)-1,
                              .no_status = (pi_word)1,
                              .handle_size = sizeof(int)};
    // NOLINTEND(performance-no-int-to-ptr)
    return mpi.byte != NULL;
}

static bool bind_functions(void *library)
{
#define BIND(name) ((mpi.name = (__typeof__(mpi.name))dlsym(library, "PMPI_" #name)) != NULL)
    return BIND(Comm_rank) && BIND(Comm_size) && BIND(Comm_test_inter) && BIND(Comm_idup) &&
           BIND(Comm_free) && BIND(Type_size_x) && BIND(Get_elements_x) && BIND(Isend) &&
           BIND(Irecv) && BIND(Iprobe) && BIND(Test);
}

static void identify(void)
{
    void *function = pi_find_hidden_function("PMPI_Init", first_caller);
    Dl_info found;
    void *library = function && dladdr(function, &found)
                        ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    is_known = library && learn_handles(library, found.dli_fname) && bind_functions(library);
    dlerror();
    if (is_known)
        pi_mpi_describe_counters();
    else
        pi_measure_warn("MPI calls are not measured: this MPI has the handles of neither Open MPI "
                        "nor MPICH, or is older than MPI 3");
}

const struct pi_mpi *pi_mpi_identify(const void *caller)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&first_caller, memory_order_relaxed))
        first_caller = caller;
    pthread_once(&once, identify);
    return is_known ? &mpi : NULL;
}
