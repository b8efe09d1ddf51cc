cairn_schema(cairn_edit_pb namespace/edit.proto edit)
cairn_schema(cairn_peer_pb replication/peer.proto peer)

# A node and its service, with no sockets: all that a test needs to run a cluster on one thread.
add_library(cairn_node STATIC
    checkpoint/checkpointer.c checkpoint/image.c checkpoint/images.c checkpoint/restore.c
    checkpoint/transfer.c
    editlog/batch.c editlog/editlog.c editlog/recovery.c editlog/segment.c editlog/segments.c
    editlog/tail.c editlog/writer.c
    failover/controller.c
    io/file.c io/lock.c io/memory.c io/sealed.c io/signals.c io/trap.c io/twin.c io/workers.c
    namespace/access.c namespace/apply_entry.c namespace/call.c namespace/directories.c
    namespace/draft.c namespace/entry_cache.c namespace/inode.c namespace/key.c
    namespace/namespace.c namespace/path.c namespace/plan.c namespace/plan_change.c
    namespace/plan_create.c namespace/plan_session.c namespace/read.c namespace/reclaim.c
    namespace/sessions.c namespace/upkeep.c namespace/validate.c namespace/walk.c
    node/audit.c node/chores.c node/identity.c node/node.c node/storage.c node/survey.c
    node/advice.c node/watchdog.c node/watermark.c
    replication/active.c replication/election.c replication/membership.c replication/outline.c
    replication/replica.c replication/standby.c
    service/admin.c service/operations.c service/service.c service/waiters.c service/writes.c
    store/flush.c store/loader.c store/overlay.c store/row.c store/store.c store/sweep.c
    store/pages.c store/tree.c store/view.c)
target_link_libraries(cairn_node PUBLIC cairn_config cairn_proto cairn_edit_pb cairn_peer_pb
                      PkgConfig::libxxhash PkgConfig::libzstd PkgConfig::lmdb PkgConfig::uuid)

add_subdirectory(rpc)

add_library(cairn_server STATIC controller_main.c server_main.c)
target_link_libraries(cairn_server PRIVATE cairn_transport cairn_rpc_standard)
