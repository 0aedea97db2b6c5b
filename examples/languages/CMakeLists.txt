# The tests build the C++ and Fortran ones, so that the project needs only a C compiler.
add_executable(example-timemory timemory.c)
target_include_directories(example-timemory
                           PRIVATE ${PROJECT_SOURCE_DIR}/include/profileinsight/compat)
target_link_libraries(example-timemory PRIVATE profileinsight-measure)
