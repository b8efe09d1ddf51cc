# The parsers stand apart so that unit tests can link them.
add_library(cairn_cli_formats STATIC
    acl_text.c escapes.c json_text.c lease_text.c mode.c ranges.c records.c step_json.c timestamp.c
    typed_line.c cluster_report.c diagnosis.c)
target_link_libraries(cairn_cli_formats PUBLIC cairn_cli_common cairn_message_json)

pkg_check_modules(libxml2 REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)

add_executable(cairn
    accounts.c admin.c candidates.c changes.c child.c command.c completion.c daemons.c dev.c
    dev_dir.c fs.c fs_access.c fs_acl.c fs_batch.c fs_blocks.c
    fs_create.c fs_find.c fs_inspect.c fs_lease.c
    fs_list.c fs_load.c fs_quota.c fs_remove.c fs_snapshot.c fs_tree.c fs_undelete.c fs_xattr.c
    glob.c local_file.c main.c operands.c ownership.c walk.c
    admin_backup.c admin_dump.c admin_restore.c admin_salvage.c backup_text.c dump.c dump_image.c
    dump_segment.c new_cluster.c node_choice.c)
target_sources(cairn PRIVATE
    admin_subscription.c events_json.c events_text.c inode_json.c interrupt.c mirror.c trigger.c
    watch.c)
target_sources(cairn PRIVATE
    admin_doctor.c admin_history.c admin_member.c admin_modes.c config_check.c member_list.c)
target_sources(cairn PRIVATE admin_cert.c authority.c certificate_text.c handout.c init.c)
target_sources(cairn PRIVATE admin_datanodes.c admin_fsck.c admin_hadoop_config.c troubles_text.c)
target_sources(cairn PRIVATE admin_fsimage.c obstacle_text.c)
target_link_libraries(cairn PRIVATE
    cairn_backup cairn_bench cairn_cli_common cairn_cli_formats cairn_import cairn_server
    PkgConfig::libxml2 PkgConfig::uuid)
set_target_properties(cairn PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
