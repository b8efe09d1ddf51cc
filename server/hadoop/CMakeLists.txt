cairn_schemas(cairn_hadoop_pb hadoop
    schemas/access.proto
    schemas/admin.proto
    schemas/balancer.proto
    schemas/blocks.proto
    schemas/datanode.proto
    schemas/features.proto
    schemas/files.proto
    schemas/fleet.proto
    schemas/ha.proto
    schemas/hdfs.proto
    schemas/inotify.proto
    schemas/rpc.proto
    schemas/snapshots.proto
)

# Hadoop's methods in Cairn's terms, with no sockets.
add_library(cairn_hadoop STATIC
    access.c
    admin.c
    balancer.c
    block_reports.c
    changes.c
    datanode_calls.c
    contents.c
    exceptions.c
    features.c
    fleet.c
    gateway.c
    gathering.c
    ha.c
    heartbeats.c
    inodes.c
    inotify.c
    located.c
    long_file.c
    lookups.c
    replica_list.c
    rows.c
    snapshots.c
    tables.c
    writing.c
)
target_link_libraries(cairn_hadoop PUBLIC cairn_node cairn_hadoop_pb)

add_library(cairn_hadoop_framing STATIC framing.c)
target_link_libraries(cairn_hadoop_framing PUBLIC cairn_proto cairn_hadoop_pb)

pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
add_library(cairn_hadoop_rpc STATIC admission.c conversation.c port.c)
target_link_libraries(cairn_hadoop_rpc PUBLIC cairn_hadoop cairn_hadoop_framing PRIVATE PkgConfig::libuv)
