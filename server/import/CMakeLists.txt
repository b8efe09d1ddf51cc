foreach(library liblz4 snappy zlib)
    pkg_check_modules(${library} REQUIRED IMPORTED_TARGET GLOBAL ${library})
endforeach()
find_library(BZIP2_LIBRARY bz2 REQUIRED)

cairn_schema(cairn_fsimage_pb fsimage.proto fsimage)

add_library(cairn_import STATIC
    attributes.c checksum.c codecs.c conversion.c edits.c export.c features.c fsimage.c
    fsimage_writer.c id_map.c import.c lineage.c name_directory.c obstacles.c plain_file.c
    rendering.c section.c small_file.c sorter.c strings_table.c version.c whereabouts.c window.c)
target_link_libraries(cairn_import PUBLIC
    cairn_backup cairn_fsimage_pb PkgConfig::libcrypto PkgConfig::liblz4 PkgConfig::snappy
    PkgConfig::zlib ${BZIP2_LIBRARY})
