# CMake's own message does not say what to do without a compiler.
if(NOT CMAKE_C_COMPILER AND NOT CMAKE_TOOLCHAIN_FILE AND NOT DEFINED ENV{CMAKE_TOOLCHAIN_FILE})
    # pip sets CC to the compiler that built Python, with its flags.
    separate_arguments(names UNIX_COMMAND "$ENV{CC}")
    if(NOT names)
        set(names cc gcc clang)
    endif()
    find_program(PI_SOME_COMPILER NAMES ${names})
    if(NOT PI_SOME_COMPILER AND NOT EXISTS "$ENV{CC}")
        list(JOIN names " " names)
        message(FATAL_ERROR
                " ProfileInsight needs a C compiler, and did not find: ${names}.\n"
                " Do one of these, and then try again.\n"
                "   As root:      apt install gcc libc6-dev, or dnf install gcc\n"
                "   With conda:   conda install -c conda-forge c-compiler\n"
                "   With modules: load a compiler, and put its name in CC\n"
                " Or run scripts/wheel on any machine with micromamba: its wheel needs none.\n")
    endif()
    unset(PI_SOME_COMPILER CACHE)
endif()
