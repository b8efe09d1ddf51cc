# What needs no cluster stands apart, so that unit tests can link it.
add_library(cairn_cli_formats STATIC
    admin/cluster_report.c admin/diagnosis.c
    completion/typed_line.c
    dump/records.c
    formats/acl_text.c formats/escapes.c formats/inode_json.c formats/json_text.c
    formats/lease_text.c formats/mode.c formats/timestamp.c
    fs/ranges.c fs/step_json.c)
target_link_libraries(cairn_cli_formats PUBLIC cairn_cli_common cairn_message_json)

pkg_check_modules(libxml2 REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)

add_executable(cairn
    accounts.c command.c config_check.c daemons.c glob.c interrupt.c local_file.c main.c
    node_choice.c operands.c
    admin/datanodes.c admin/doctor.c admin/failover.c admin/format.c admin/fsck.c
    admin/hadoop_config.c admin/member.c admin/member_list.c admin/modes.c admin/nodes.c
    admin/troubles_text.c
    backup/backup.c backup/backup_text.c backup/fsimage.c backup/new_cluster.c
    backup/obstacle_text.c backup/restore.c backup/salvage.c
    cert/authority.c cert/cert.c cert/certificate_text.c cert/deny.c cert/handout.c cert/init.c
    cert/issue.c cert/rotate.c cert/show.c
    completion/candidates.c completion/completion.c
    dev/child.c dev/dev.c dev/dev_dir.c
    dump/columns.c dump/dump.c dump/image.c dump/segment.c
    feed/events_json.c feed/events_text.c feed/mirror.c feed/subscription.c feed/trigger.c
    feed/watch.c
    fs/access.c fs/acl.c fs/batch.c fs/blocks.c fs/changes.c fs/create.c fs/find.c fs/fs.c
    fs/inspect.c fs/lease.c fs/list.c fs/load.c fs/ownership.c fs/pipeline.c fs/quota.c fs/remove.c
    fs/snapshot.c fs/tree.c fs/undelete.c fs/walk.c fs/xattr.c)
target_link_libraries(cairn PRIVATE
    cairn_backup cairn_bench cairn_cli_common cairn_cli_formats cairn_import cairn_server
    PkgConfig::libxml2 PkgConfig::uuid)
set_target_properties(cairn PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
