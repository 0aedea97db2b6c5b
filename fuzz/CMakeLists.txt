target_compile_options(profileinsight-objects PRIVATE -fsanitize=fuzzer-no-link)

add_executable(fuzz-profile profile.c ../tests/unit/profile_dump.c)
target_link_libraries(fuzz-profile PRIVATE profileinsight-objects)
target_link_options(fuzz-profile PRIVATE -fsanitize=fuzzer)

add_executable(fuzz-gpu-metrics gpu_metrics.c ../src/gpu/amd/table.c ../src/gpu/amd/layouts.c)
target_include_directories(fuzz-gpu-metrics PRIVATE ../src)
target_compile_options(fuzz-gpu-metrics PRIVATE -fsanitize=fuzzer-no-link)
target_link_options(fuzz-gpu-metrics PRIVATE -fsanitize=fuzzer)

add_executable(fuzz-results results.c)
target_link_libraries(fuzz-results PRIVATE profileinsight-objects)
target_link_options(fuzz-results PRIVATE -fsanitize=fuzzer)
