# Run by CPack on the staged tree. Debian compresses man pages, and its zsh looks elsewhere.
set(share ${CPACK_TEMPORARY_DIRECTORY}/main/usr/share)
file(GLOB pages ${share}/man/man1/*.1)
if(pages)
    execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
