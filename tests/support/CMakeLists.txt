add_library(cairn_test_support STATIC scratch.c)
target_link_libraries(cairn_test_support PUBLIC cairn_base)

# Nothing calls it, so the linker would not take it from an archive.
add_library(cairn_test_filter OBJECT filter.c)
target_link_libraries(cairn_test_filter PRIVATE PkgConfig::cmocka)
