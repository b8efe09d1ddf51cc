add_library(cairn_client STATIC
            admin_results.c backup_source.c client.c cluster.c endpoint.c engine.c feed_results.c
            follow.c hold.c link.c locator.c members.c mirror.c operations.c owned.c pool.c ranking.c
            requests.c results.c router.c scan.c settings.c survey.c unary.c
            datanode_results.c watch.c watcher.c wire.c credentials.c)
target_include_directories(cairn_client PUBLIC include)
target_link_libraries(cairn_client PUBLIC cairn_config cairn_proto PkgConfig::uuid)

# libcairn.so. Structs may grow with each minor version, so that is part of the soname.
add_library(cairn_shared SHARED $<TARGET_OBJECTS:cairn_client>)
target_include_directories(cairn_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(cairn_shared PRIVATE cairn_config cairn_proto PkgConfig::uuid)
target_link_options(cairn_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cairn_shared PROPERTIES
    OUTPUT_NAME cairn
    EXPORT_NAME cairn
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
