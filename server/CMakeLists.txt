cairn_schema(cairn_edit_pb namespace/edit.proto edit)
cairn_schema(cairn_peer_pb replication/peer.proto peer)

# A node and its service, with no sockets: all that a test needs to run a cluster on one thread.
add_library(cairn_node STATIC
    audit/audit.c audit/files.c audit/record.c
    checkpoint/checkpointer.c checkpoint/image.c checkpoint/images.c checkpoint/restore.c
    checkpoint/transfer.c
    datanodes/assessment.c datanodes/backlog.c datanodes/commands.c datanodes/copies.c
    datanodes/datanodes.c datanodes/deletion.c datanodes/departures.c datanodes/healer.c
    datanodes/held.c datanodes/id_queue.c datanodes/lookup.c datanodes/movable.c datanodes/orphans.c
    datanodes/placement.c datanodes/racks.c datanodes/recovery.c datanodes/registry.c
    datanodes/replica_map.c datanodes/replicas.c datanodes/reports.c datanodes/review.c
    datanodes/shelf.c datanodes/surplus.c datanodes/tags.c
    editlog/batch.c editlog/cursor.c editlog/editlog.c editlog/inspection.c editlog/recovery.c
    editlog/remains.c editlog/segment.c editlog/segments.c editlog/tail.c editlog/writer.c
    failover/controller.c failover/etcd_lock.c failover/orders.c failover/takeover.c
    feed/changes.c feed/debt.c feed/events.c feed/feed.c feed/fetch_image.c feed/listing.c feed/paths.c feed/read_log.c
    feed/scope.c feed/watch.c
    io/doorbell.c io/evidence.c io/file.c io/groups.c io/lock.c io/memory.c io/relaunch.c
    io/sealed.c io/signals.c io/trap.c io/twin.c io/workers.c
    mirror/entries.c mirror/merge.c mirror/mirror.c mirror/safeguard.c
    namespace/access.c namespace/acl.c namespace/apply_entry.c namespace/census.c
    namespace/apply_blocks.c namespace/blocks.c namespace/datanode_rows.c namespace/directories.c
    namespace/holds.c namespace/layout.c
    namespace/draft.c namespace/edit_reader.c namespace/entry_cache.c namespace/history.c
    namespace/inode.c namespace/key.c namespace/leases.c namespace/message_table.c
    namespace/namespace.c namespace/receipts.c namespace/reclaim.c
    namespace/registry.c namespace/sessions.c namespace/snapshots.c namespace/trash.c
    namespace/validate.c namespace/xattrs.c
    node/advice.c node/apply.c node/chores.c node/comparison.c node/failovers.c node/identity.c
    node/news.c node/assembly.c node/node.c node/racks_file.c node/vitals.c
    node/read_point.c node/readiness.c node/reconcile.c node/rescue.c node/scrub.c node/space.c
    node/storage.c node/survey.c node/verdict.c node/watchdog.c node/watermark.c
    operations/acls.c operations/attributes.c operations/call.c operations/create.c
    operations/delete.c operations/describe.c operations/diff.c operations/find.c
    operations/hdfs_paths.c operations/ids.c
    operations/path.c operations/pattern.c operations/plan.c operations/read.c operations/rename.c
    operations/restore.c operations/sessions.c operations/snapshots.c operations/subscriptions.c
    operations/subtree.c operations/task.c operations/tour.c operations/upkeep.c operations/user.c
    operations/block_file.c operations/locate.c operations/pipelines.c operations/recovery.c
    operations/reshape.c
    operations/walk.c operations/writers.c operations/xattrs.c
    operations/datanode_status.c operations/fleet.c operations/fsck.c
    replication/active.c replication/election.c replication/format.c replication/membership.c
    replication/outline.c replication/replica.c replication/roster.c replication/standby.c
    replication/standings.c replication/steward.c replication/succession.c
    service/admin.c service/members.c service/status.c
    service/callers.c service/limits.c service/meter.c service/outcomes.c service/tenants.c
    service/operations.c service/readers.c service/service.c service/tasks.c service/transaction.c
    service/calls.c service/turns.c service/users.c service/waiters.c service/writes.c
    store/copy.c store/flush.c store/loader.c store/overlay.c store/pages.c store/row.c
    store/store.c store/sweep.c store/tree.c store/view.c)
target_link_libraries(cairn_node PUBLIC cairn_config cairn_proto cairn_edit_pb cairn_peer_pb
                      PkgConfig::libxxhash PkgConfig::libzstd PkgConfig::lmdb PkgConfig::uuid)

add_subdirectory(backup)
add_subdirectory(hadoop)
add_subdirectory(http)
add_subdirectory(import)
add_subdirectory(json)
add_subdirectory(rpc)
add_subdirectory(webhdfs)

cairn_schema(cairn_etcd_pb failover/etcd.proto etcd)

add_library(cairn_server STATIC failover/etcd.c failover/fence.c
    controller_main.c server_main.c)
target_link_libraries(cairn_server PRIVATE cairn_etcd_pb cairn_hadoop_rpc cairn_http cairn_transport cairn_rpc_standard)
