# Libraries that are loaded into unmodified programs. None needs the headers of what it measures.
add_library(profileinsight-connector-parts STATIC code.c frames.c next.c)
add_library(profileinsight-connector-base STATIC ../../base/demangle.c ../../base/text.c)
# These two are listed for clang-tidy under the program.
set_target_properties(profileinsight-connector-base PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(profileinsight-connector-base PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(profileinsight-connector-parts PUBLIC _GNU_SOURCE)
target_link_libraries(profileinsight-connector-parts
                      PUBLIC profileinsight-connector-base profileinsight-measure Threads::Threads
                             ${CMAKE_DL_LIBS})
add_custom_target(profileinsight-connectors)
add_dependencies(profileinsight-cli profileinsight-connectors)

function(add_connector name)
    set(target profileinsight-connector-${name})
    add_library(${target} SHARED ${ARGN})
    target_link_libraries(${target} PRIVATE profileinsight-connector-parts)
    # Bound at once, since the loader's resolver must not run inside malloc() or an unwinder.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,now)
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
    add_dependencies(profileinsight-connectors ${target})
endfunction()

add_connector(instrument instrument.c)
add_connector(kokkos kokkos.c)
add_connector(malloc malloc.c gpu_malloc.c)
add_connector(mpi mpi/bytes.c mpi/implementation.c mpi/merge.c mpi/wrappers.c)
add_connector(openmp openmp.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    enable_language(ASM)
    add_connector(function function/calls.c function/slots.c function/${CMAKE_SYSTEM_PROCESSOR}.S)
endif()
