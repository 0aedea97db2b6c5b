add_executable(toolkit-script script.c script_components.c)
target_link_libraries(toolkit-script PRIVATE profileinsight-measure Threads::Threads)

add_executable(toolkit-stress stress.c)
target_link_libraries(toolkit-stress PRIVATE profileinsight-measure Threads::Threads)
add_test(NAME toolkit_stress COMMAND toolkit-stress ${CMAKE_CURRENT_BINARY_DIR}/stress-results)

# Its macros compile away, so it must link without the library.
add_executable(toolkit-compiled-away compiled_away.c)
target_include_directories(toolkit-compiled-away PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_test(NAME toolkit_compiled_away COMMAND toolkit-compiled-away)
