# The tests build the others, which need compilers and libraries that the project does not.
add_executable(example-forwarded forwarded.c)
target_link_libraries(example-forwarded PRIVATE profileinsight-measure Threads::Threads)

if(PI_USE_MPI AND MPI_C_FOUND)
    add_executable(example-ring ring.c)
    target_link_libraries(example-ring PRIVATE MPI::MPI_C)
endif()
