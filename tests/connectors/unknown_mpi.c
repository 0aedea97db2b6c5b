/* An MPI with handles of its own: a library with -DLIBRARY, and otherwise a program that uses it.
 */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Recv(void *data, int count, long type, int from, int tag, long comm, void *status);
int MPI_Finalize(void);

#ifdef LIBRARY
int PMPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}

int MPI_Recv(void *data, int count, long type, int from, int tag, long comm, void *status)
{
    printf("%s %d %lx %d %d %lx %ld\n", (char *)data, count, type, from, tag, comm, (long)status);
    return 42;
}

int MPI_Finalize(void)
{
    return 0;
}
#else
int main(void)
{
    MPI_Init(NULL, NULL);
    printf("%d\n", MPI_Recv("data", 4, 0x123456789abcdef, -1, 3, 0x7edcba987654321, NULL));
    return MPI_Finalize();
}
#endif
