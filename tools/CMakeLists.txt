add_subdirectory(common)
add_subdirectory(bench)
add_subdirectory(cairn)
