# Needs only libc, so that it can live inside any job. The program links the objects.
file(GLOB measure_sources CONFIGURE_DEPENDS *.c components/*.c forward/*.c)
add_library(profileinsight-measure-objects OBJECT ${measure_sources})
target_include_directories(profileinsight-measure-objects
                           PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(profileinsight-measure-objects PRIVATE _GNU_SOURCE)
target_compile_options(profileinsight-measure-objects PRIVATE -fno-math-errno -fno-plt)
target_link_libraries(profileinsight-measure-objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

set(base_sources arena.c error.c json_writer.c library.c output.c text.c vector.c)
list(TRANSFORM base_sources PREPEND ${PROJECT_SOURCE_DIR}/src/base/)
add_library(profileinsight-measure SHARED ${base_sources})
target_link_libraries(profileinsight-measure
                      PRIVATE profileinsight-measure-objects profileinsight-gpu-objects)
target_include_directories(profileinsight-measure PUBLIC ${PROJECT_SOURCE_DIR}/include)
# It is never unloaded, since ending threads and the exit call into it.
target_link_options(profileinsight-measure PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(profileinsight-measure
                      PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_COMPILE_COMMANDS OFF
                                 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_subdirectory(connectors)
