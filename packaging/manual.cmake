# The man pages and the shells' completions, which the program's own code writes.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR there are no man pages or completions")
    return()
endif()

add_executable(write-man-pages ../src/programs/man_pages.c)
target_link_libraries(write-man-pages PRIVATE profileinsight-commands)
set_target_properties(write-man-pages
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(written ${PROJECT_BINARY_DIR}/share)
set(bash ${written}/bash-completion/completions)
set(zsh ${written}/zsh/site-functions)
add_custom_command(
    OUTPUT ${written}/man/man1/profileinsight.1
    COMMAND ${CMAKE_COMMAND} -E remove_directory ${written}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${written}/man/man1 ${bash} ${zsh}
    COMMAND profileinsight-cli completion bash > ${bash}/profileinsight
    COMMAND profileinsight-cli completion zsh > ${zsh}/_profileinsight
    COMMAND ${CMAKE_COMMAND} -E chdir ${written}/man/man1 ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:write-man-pages>
    DEPENDS profileinsight-cli write-man-pages
    COMMENT "Writing the man pages and the completions"
    VERBATIM)
add_custom_target(manual ALL DEPENDS ${written}/man/man1/profileinsight.1)
install(DIRECTORY ${written}/ DESTINATION ${share})
