add_library(cairn_backup STATIC
    archive.c aside.c bulk.c coverage.c edit_times.c founding.c image_listing.c inspection.c
    manifest.c point_in_time.c salvage.c workbench.c)
target_link_libraries(cairn_backup PUBLIC cairn_node)
