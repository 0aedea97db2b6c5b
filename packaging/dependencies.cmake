# Finds the three libraries that every build needs, or says how to get them.

# pip installs into the active conda environment, so its libraries come before the system's.
if(SKBUILD AND IS_DIRECTORY "$ENV{CONDA_PREFIX}")
    list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_package(Threads REQUIRED)
find_package(ZLIB QUIET)
find_package(SQLite3 3.36 QUIET)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)

set(missing "")
if(NOT ZLIB_FOUND)
    list(APPEND missing zlib)
endif()
if(NOT ZSTD_INCLUDE_DIR OR NOT ZSTD_LIBRARY)
    list(APPEND missing zstd)
endif()
if(NOT SQLite3_FOUND)
    list(APPEND missing "SQLite 3.36 or later")
    # CMake would remember a version that is too old.
    unset(SQLite3_INCLUDE_DIR CACHE)
    unset(SQLite3_LIBRARY CACHE)
endif()
if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR
            " ProfileInsight needs the headers and libraries of: ${missing}.\n"
            " Do one of these, and then try again.\n"
            "   As root:      apt install zlib1g-dev libzstd-dev libsqlite3-dev\n"
            "                 dnf install zlib-devel libzstd-devel sqlite-devel\n"
            "   With conda:   conda install -c conda-forge zlib zstd libsqlite\n"
            "                 export CMAKE_PREFIX_PATH=$CONDA_PREFIX\n"
            "   With modules: load them, and put their folders in CMAKE_PREFIX_PATH\n"
            " Or run scripts/wheel on any machine with micromamba: its wheel needs none of them.\n")
endif()
