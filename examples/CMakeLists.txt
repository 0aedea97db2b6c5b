add_executable(example-idle-causes idle_causes.c)
target_link_libraries(example-idle-causes PRIVATE profileinsight)

add_test(NAME example-idle-causes
         COMMAND example-idle-causes ${CMAKE_CURRENT_SOURCE_DIR}/train-before.json.gz)
set_tests_properties(example-idle-causes
                     PROPERTIES PASS_REGULAR_EXPRESSION "input +[0-9.]+ ms at train.py:33")

add_executable(example-gpu-energy gpu_energy.c)
target_link_libraries(example-gpu-energy PRIVATE profileinsight-gpu)

foreach(name regions own_tool components long_job roofline)
    string(REPLACE _ - target example-${name})
    add_executable(${target} measure/${name}.c)
    target_link_libraries(${target} PRIVATE profileinsight-measure)
endforeach()

add_subdirectory(connectors)
add_subdirectory(languages)
