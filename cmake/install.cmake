# What `cmake --install` installs. docs/install.md lists it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS cairn)
install(TARGETS cairn_shared EXPORT cairn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES client/include/cairn.h base/include/cairn_error.h TYPE INCLUDE)
install(DIRECTORY client/include/cairn TYPE INCLUDE)
install(DIRECTORY proto/cairn DESTINATION ${CMAKE_INSTALL_DATADIR}/cairn/proto)

# For find_package(cairn). Like the soname, it takes each minor version for a new interface.
install(EXPORT cairn NAMESPACE cairn:: FILE cairn-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cairn)
write_basic_package_version_file(cairn-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cairn-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cairn)

# Laid out as in the source, so that the links between them hold.
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs cluster-config examples TYPE DOC
        PATTERN systemd EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES cluster-config/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME cairn.conf)

file(READ cmake/generated.cmake template)
string(CONFIGURE "${template}" script @ONLY)
install(CODE "${script}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/generated.cmake)
