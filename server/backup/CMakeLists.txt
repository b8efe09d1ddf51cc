add_library(cairn_backup STATIC edit_times.c founding.c salvage.c workbench.c)
target_link_libraries(cairn_backup PUBLIC cairn_node)
