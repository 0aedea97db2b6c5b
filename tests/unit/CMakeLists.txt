# Needs no cmocka, so that it can be cross-compiled.
add_executable(scanner-twins scanner_twins.c)
target_link_libraries(scanner-twins PRIVATE profileinsight-objects)
add_test(NAME scanner_twins COMMAND scanner-twins)

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
    message(STATUS "cmocka is missing: the unit tests are skipped")
    return()
endif()

add_library(test-support STATIC support.c profile_dump.c sample_trace.c)
target_include_directories(test-support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test-support PUBLIC profileinsight-objects ${CMOCKA_LIBRARY})

# Each test_SUBJECT.c is a program of its own.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test-support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_options(test_team PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
target_link_libraries(test_gpu_sampling PRIVATE profileinsight-gpu-objects)
target_link_libraries(test_components PRIVATE profileinsight-measure-objects profileinsight-gpu-objects)
target_link_libraries(test_sink PRIVATE profileinsight-sink-objects)
target_sources(test_sink PRIVATE ../../src/record/protocol.c ../../src/record/trace_file.c)
