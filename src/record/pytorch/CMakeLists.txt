# The hook is plain Python, which `record` finds beside the libraries.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(module ${modules})
    configure_file(${module} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/profileinsight/python/${module} COPYONLY)
endforeach()
