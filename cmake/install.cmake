# What `cmake --install` and the Debian package hold.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/warpkin)
set_target_properties(warpkin_client PROPERTIES EXPORT_NAME client)
set_target_properties(warpkin_messages PROPERTIES EXPORT_NAME messages)
set_target_properties(warpkin_proto PROPERTIES EXPORT_NAME proto)
# Users may link these into a shared library.
set_target_properties(warpkin_client warpkin_messages warpkin_proto
                      PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(TARGETS warpkin_client warpkin_messages warpkin_proto EXPORT warpkin-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT warpkin-targets NAMESPACE warpkin:: DESTINATION ${package_dir})
install(DIRECTORY client/cpp/include/warpkin TYPE INCLUDE)
install(DIRECTORY proto/warpkin TYPE INCLUDE FILES_MATCHING PATTERN *.proto)
write_basic_package_version_file(warpkin-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/warpkin-config.cmake cmake/grpc.cmake
              ${PROJECT_BINARY_DIR}/warpkin-config-version.cmake
        DESTINATION ${package_dir})

if(WARPKIN_CLIENT_ONLY)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
if(WARPKIN_CONDA_PREFIX)
  set_target_properties(warpkin warpkin-server PROPERTIES INSTALL_RPATH $ORIGIN/../lib/warpkin)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND \"${PROJECT_SOURCE_DIR}/cmake/bundle-libraries\" \"${WARPKIN_CONDA_PREFIX}\"
            \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/warpkin\"
            \"$<TARGET_FILE:warpkin>\" \"$<TARGET_FILE:warpkin-server>\")")
else()
  set_target_properties(warpkin warpkin-server PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS warpkin warpkin-server)
install(DIRECTORY docs TYPE DOC)

# Only the package writes outside the prefix.
install(FILES cmake/deb/warpkin.service DESTINATION /lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(PROGRAMS cmake/deb/make-key cmake/deb/start DESTINATION lib/warpkin
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES cmake/deb/defaults DESTINATION /etc/default RENAME warpkin
        COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} warpkin programs /
    ${PROJECT_BINARY_DIR} warpkin service /
    ${PROJECT_SOURCE_DIR}/build-client warpkin client /)
set(CPACK_PACKAGE_CONTACT "The Warpkin project")
set(CPACK_PACKAGE_DESCRIPTION
    "The server with its systemd unit, the command line and the C++ client library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/cmake/deb/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
