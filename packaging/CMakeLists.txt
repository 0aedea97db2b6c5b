# What `cmake --install`, the .deb and the wheel hold. The tree can be moved as a whole. Libraries
# go to lib on every system, since the program looks for them in ../lib.

# In a wheel the prefix is the Python package, and man and the shells look beside the commands.
if(SKBUILD)
    set(share ${SKBUILD_DATA_DIR}/share)
else()
    set(share share)
endif()
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

function(pi_shared_libraries_under folder result)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
        get_target_property(type ${target} TYPE)
        if(type MATCHES "SHARED|MODULE")
            list(APPEND ${result} ${target})
        endif()
    endforeach()
    get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(child ${children})
        pi_shared_libraries_under(${child} ${result})
    endforeach()
    set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# A library that users link, as against one that the program loads into their job.
function(pi_install_public_library target)
    string(REPLACE "profileinsight-" "" short_name ${target})
    set_target_properties(
        ${target} PROPERTIES EXPORT_NAME ${short_name} INTERFACE_INCLUDE_DIRECTORIES
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    configure_file(library.pc.in ${target}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.pc DESTINATION lib/pkgconfig)
    if(SKBUILD)
        # A wheel holds no links, and a job could load two copies. The linker takes a script.
        set_property(TARGET ${target} PROPERTY VERSION)
        set(links NAMELINK_SKIP)
        set(script ${CMAKE_CURRENT_BINARY_DIR}/lib${target}.so)
        file(GENERATE OUTPUT ${script} CONTENT "INPUT($<TARGET_SONAME_FILE_NAME:${target}>)\n")
        install(FILES ${script} DESTINATION lib)
    endif()
    install(TARGETS ${target} EXPORT targets LIBRARY DESTINATION lib ${links}
            INCLUDES DESTINATION include)
endfunction()

set(programs profileinsight-cli)
if(TARGET profileinsight-mpi)
    list(APPEND programs profileinsight-mpi)
endif()
set(libraries "")
pi_shared_libraries_under(${PROJECT_SOURCE_DIR} libraries)

# Libraries of conda or of modules stay where the build found them.
set_target_properties(${programs} ${libraries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH $ORIGIN)
foreach(target ${programs} ${libraries})
    get_target_property(abi_version ${target} SOVERSION)
    get_target_property(linked ${target} LINK_LIBRARIES)
    if(NOT abi_version MATCHES NOTFOUND)
        pi_install_public_library(${target})
    elseif(linked MATCHES "MPI::")
        install(TARGETS ${target} RUNTIME DESTINATION bin COMPONENT mpi
                LIBRARY DESTINATION lib COMPONENT mpi)
    else()
        install(TARGETS ${target} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
    endif()
endforeach()
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/profileinsight DESTINATION lib OPTIONAL
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../include/ DESTINATION include)
install(DIRECTORY ../docs/ DESTINATION ${share}/doc/profileinsight)
install(FILES ../LICENSE DESTINATION ${share}/doc/profileinsight RENAME copyright)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(profileinsight-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT targets NAMESPACE ProfileInsight:: FILE profileinsight-targets.cmake
        DESTINATION lib/cmake/profileinsight)
install(FILES profileinsight-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/profileinsight-config-version.cmake
        DESTINATION lib/cmake/profileinsight)

add_executable(wheel-launcher ../src/programs/wheel_launcher.c)
target_link_libraries(wheel-launcher PRIVATE profileinsight-deferred)
set_target_properties(wheel-launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                                SKIP_BUILD_RPATH ON)

include(manual.cmake)
if(SKBUILD)
    include(wheel.cmake)
else()
    include(debian.cmake)
endif()
