# What only a wheel holds.
foreach(program ${programs})
    install(PROGRAMS $<TARGET_FILE:wheel-launcher> DESTINATION ${SKBUILD_SCRIPTS_DIR}
            RENAME $<TARGET_FILE_NAME:${program}>)
endforeach()

set(PI_BUNDLED_LICENSES "" CACHE PATH "The licences of the libraries that auditwheel will add")
if(PI_BUNDLED_LICENSES)
    install(DIRECTORY ${PI_BUNDLED_LICENSES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
