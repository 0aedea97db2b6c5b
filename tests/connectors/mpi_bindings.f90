! One call through each of Fortran's bindings.
subroutine old_style()
    include "mpif.h"
    integer :: values(3) = 1, error
    call MPI_Allreduce(MPI_IN_PLACE, values, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (values(1) /= 2) error stop
end subroutine

program bindings
    use mpi_f08
    real(8) :: values(5) = 0
    call MPI_Init()
    call old_style()
    call MPI_Bcast(values, 5, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD)
    call MPI_Finalize()
end program
