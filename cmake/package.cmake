# The Debian package, which tools/package builds.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Cairn developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "highly available metadata service for file systems")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Cairn keeps a replicated namespace of files and directories, as the HDFS
NameNode does. This package has the server, the failover controller, the
command, the C library with its headers, and the gRPC schema.")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# With DESTDIR, the files that name the prefix get /usr, and not the staging directory.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

set(debian ${PROJECT_SOURCE_DIR}/cmake/debian)
set(CPACK_INSTALLED_DIRECTORIES ${debian}/needrestart /etc/needrestart/conf.d)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${debian}/conffiles ${debian}/postinst ${debian}/postrm ${debian}/prerm ${debian}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
