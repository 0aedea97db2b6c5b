cmake_minimum_required(VERSION 3.16)

file(STRINGS include/profileinsight/analyze.h version_line REGEX "^#define PI_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
include(packaging/compiler.cmake)
project(profileinsight VERSION ${version} LANGUAGES C)

option(PI_USE_ISAL "Inflate with ISA-L where it is installed" ON)
option(PI_USE_MPI "Build profileinsight-mpi where MPI is installed" ON)
option(PI_BUILD_TESTS "Build the unit tests and the examples" ON)
option(PI_WERROR "Treat warnings as errors" OFF)
option(PI_FUZZ "Build the libFuzzer targets (clang only)" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_definitions(_DEFAULT_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${PI_WERROR}>:-Werror>)

include(packaging/dependencies.cmake)

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS web/*)
add_custom_command(
    OUTPUT page_template.c
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=page.html -P ${PROJECT_SOURCE_DIR}/web/join.cmake
    COMMAND ${CMAKE_COMMAND} -DINPUT=page.html -DOUTPUT=page_template.c
            -P ${PROJECT_SOURCE_DIR}/src/export/embed.cmake
    DEPENDS ${web_sources} src/export/embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS
     src/base/*.c src/model/*.c src/readers/*.c src/readers/*/*.c src/analysis/*.c src/rules/*.c
     src/rules/*/*.c src/ranks/*.c src/job/*.c src/team/*.c src/trees/*.c src/ceilings/*.c
     src/report/*.c src/report/*/*.c src/export/*.c src/api/*.c)
add_library(profileinsight-objects OBJECT ${sources} page_template.c)
target_include_directories(profileinsight-objects PUBLIC include src ${ZSTD_INCLUDE_DIR})
target_link_libraries(profileinsight-objects
                      PUBLIC Threads::Threads ZLIB::ZLIB SQLite::SQLite3 ${ZSTD_LIBRARY}
                             ${CMAKE_DL_LIBS} m)
# Even in a debug build, since its speed is taken for the machine's.
set_source_files_properties(src/ceilings/kernels.c PROPERTIES COMPILE_OPTIONS -O2)

if(PI_USE_ISAL)
    find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
    find_library(ISAL_LIBRARY isal)
endif()
if(PI_USE_ISAL AND ISAL_INCLUDE_DIR AND ISAL_LIBRARY)
    target_compile_definitions(profileinsight-objects PRIVATE PI_HAVE_ISAL)
    target_include_directories(profileinsight-objects PRIVATE ${ISAL_INCLUDE_DIR})
    target_link_libraries(profileinsight-objects PUBLIC ${ISAL_LIBRARY})
    set(deferred_isal ${ISAL_LIBRARY})
else()
    message(STATUS "Inflating with zlib; ISA-L is faster")
endif()

# Exports only what include/profileinsight/ declares.
add_library(profileinsight SHARED)
target_link_libraries(profileinsight PRIVATE profileinsight-objects)
target_include_directories(profileinsight PUBLIC include)
set_target_properties(profileinsight PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# Needs only libc and libdl, so that it can live inside any job.
file(GLOB gpu_sources CONFIGURE_DEPENDS src/gpu/*.c src/gpu/*/*.c)
add_library(profileinsight-gpu-objects OBJECT ${gpu_sources})
target_include_directories(profileinsight-gpu-objects PUBLIC include src)
target_link_libraries(profileinsight-gpu-objects PUBLIC ${CMAKE_DL_LIBS})
add_library(profileinsight-gpu SHARED src/base/arena.c src/base/error.c src/base/library.c
                                      src/base/text.c src/base/vector.c)
target_link_libraries(profileinsight-gpu PRIVATE profileinsight-gpu-objects)
target_include_directories(profileinsight-gpu PUBLIC include)
# Its shared sources are listed for clang-tidy once, under the other library.
set_target_properties(profileinsight-gpu PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                                    EXPORT_COMPILE_COMMANDS OFF)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c src/cli/*/*.c)
add_library(profileinsight-commands STATIC ${cli_sources})
target_link_libraries(profileinsight-commands PUBLIC profileinsight-objects profileinsight-gpu-objects
                                                     profileinsight-measure-objects)

# The program loads these at their first call: see src/programs/deferred.c.
file(GENERATE OUTPUT empty.c CONTENT "typedef int empty;\n")
add_library(profileinsight-dependencies MODULE ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(profileinsight-dependencies
                      PRIVATE -Wl,--no-as-needed SQLite::SQLite3 ZLIB::ZLIB ${ZSTD_LIBRARY}
                              ${deferred_isal})
set_target_properties(profileinsight-dependencies PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(profileinsight-deferred OBJECT src/programs/deferred.c)
target_include_directories(profileinsight-deferred PRIVATE include src)
target_link_libraries(profileinsight-deferred INTERFACE profileinsight-commands)
target_link_options(profileinsight-deferred INTERFACE LINKER:--as-needed,-z,now)

add_executable(profileinsight-cli src/programs/plain.c)
target_link_libraries(profileinsight-cli PRIVATE profileinsight-deferred)
add_dependencies(profileinsight-cli profileinsight-dependencies)
set_target_properties(profileinsight-cli PROPERTIES OUTPUT_NAME profileinsight)

# A program of its own, since MPI's libraries share no ABI and the plain one must start without.
if(PI_USE_MPI)
    find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(PI_USE_MPI AND MPI_C_FOUND)
    add_executable(profileinsight-mpi src/programs/mpi.c)
    target_link_libraries(profileinsight-mpi PRIVATE profileinsight-commands MPI::MPI_C)
else()
    message(STATUS "Without MPI, profileinsight-mpi is not built")
endif()

# `gpu top` and `gpu serve` open their libraries at run time, and need only the headers here.
find_path(NCURSES_INCLUDE_DIR curses.h)
find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
foreach(library NCURSES MICROHTTPD)
    if(${library}_INCLUDE_DIR)
        target_compile_definitions(profileinsight-commands PRIVATE PI_HAVE_${library})
        target_include_directories(profileinsight-commands SYSTEM PRIVATE ${${library}_INCLUDE_DIR})
    else()
        message(STATUS "The headers of ${library} are missing: one gpu command is left out")
    endif()
endforeach()

add_subdirectory(src/measure)
add_subdirectory(src/record)

# Installs every shared library that is defined above this line.
add_subdirectory(packaging)

if(PI_BUILD_TESTS)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(tests/toolkit)
    add_subdirectory(tests/unit)
    add_subdirectory(tests/components)
endif()
if(PI_FUZZ)
    add_subdirectory(fuzz)
endif()
