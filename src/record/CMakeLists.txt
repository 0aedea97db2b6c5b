# The library that `record` injects into a job. It needs only libc, and is never unloaded.
file(GLOB injected_sources CONFIGURE_DEPENDS sink*.c opencl/*.c cuda/*.c)
list(FILTER injected_sources EXCLUDE REGEX "/launch[^/]*\\.c$")
add_library(profileinsight-sink-objects OBJECT ${injected_sources})
target_include_directories(profileinsight-sink-objects PUBLIC ${PROJECT_SOURCE_DIR}/include ..)
target_link_libraries(profileinsight-sink-objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# What it shares with the program is listed for clang-tidy there.
add_library(profileinsight-record SHARED
            protocol.c trace_file.c ../base/arena.c ../base/demangle.c ../base/intern.c
            ../base/keys.c ../base/library.c ../base/text.c ../base/vector.c)
target_link_libraries(profileinsight-record PRIVATE profileinsight-sink-objects)
target_link_options(profileinsight-record PRIVATE LINKER:-z,nodelete)
set_target_properties(profileinsight-record PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Preloaded for sampling where perf_event is not allowed.
add_library(profileinsight-record-timer SHARED timer/timer.c)
target_include_directories(profileinsight-record-timer PRIVATE ..)
target_link_libraries(profileinsight-record-timer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Everything else runs in the program.
file(GLOB launcher_sources CONFIGURE_DEPENDS *.c sampling/*.c */launch*.c)
list(FILTER launcher_sources EXCLUDE REGEX "/sink[^/]*\\.c$")
target_sources(profileinsight-commands PRIVATE ${launcher_sources})
add_dependencies(profileinsight-cli profileinsight-record profileinsight-record-timer)

# It is opened at run time, and only its headers are needed here.
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
if(LIBDW_INCLUDE_DIR)
    target_compile_definitions(profileinsight-commands PRIVATE PI_HAVE_LIBDW)
    target_include_directories(profileinsight-commands SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})
else()
    message(STATUS "The headers of libdw are missing: samples get no stacks and no source lines")
endif()

add_subdirectory(pytorch)
