add_executable(component-probe probe.c)
target_compile_definitions(component-probe PRIVATE _GNU_SOURCE)
target_link_libraries(component-probe PRIVATE profileinsight-measure Threads::Threads
                                              ${CMAKE_DL_LIBS})

# Under the vendors' names, in a folder that only the tests put on the loader's path.
foreach(library cuda amdhip64)
    add_library(stand-in-${library} MODULE runtime_stand_in.c)
    set_target_properties(stand-in-${library} PROPERTIES
        OUTPUT_NAME ${library} C_VISIBILITY_PRESET default
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/gpu-runtimes)
endforeach()
set_target_properties(stand-in-cuda PROPERTIES SUFFIX .so.1)
target_compile_definitions(stand-in-amdhip64 PRIVATE FOR_HIP)
