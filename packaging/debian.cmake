# For scripts/deb. What needs MPI is a package of its own, so that the main one does not bring it.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)
set(CPACK_PACKAGE_CONTACT "The ProfileInsight authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "find why a GPU job is slow, from its profile")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME profileinsight)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The program, its C libraries and their headers.")
# Opened at run time: for C++ names, samples' stacks, `gpu top`, `gpu serve` and counters' names.
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "libstdc++6, libdw1, libncursesw6")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "libmicrohttpd12, libpfm4, profileinsight-mpi")

set(CPACK_DEBIAN_MPI_PACKAGE_NAME profileinsight-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "The parts that need MPI.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "profileinsight (= ${PROJECT_VERSION})")

include(CPack)
