target_compile_options(profileinsight-objects PRIVATE -fsanitize=fuzzer-no-link)

add_executable(fuzz-kineto kineto.c ../tests/unit/profile_dump.c)
target_link_libraries(fuzz-kineto PRIVATE profileinsight-objects)
target_link_options(fuzz-kineto PRIVATE -fsanitize=fuzzer)
