add_library(cairn_test_cluster STATIC cluster.c crowd.c local_tree.c process.c traffic.c)
target_link_libraries(cairn_test_cluster PUBLIC cairn_client cairn_test_rpc cairn_test_shell)
target_compile_definitions(cairn_test_cluster PRIVATE CAIRN_DIR="$<TARGET_FILE_DIR:cairn>")

foreach(subject backup bench checkpoint contention failover namespace safety tree wire)
    cairn_test(cluster_${subject}_test cluster cairn_test_cluster)
endforeach()
cairn_test(cluster_overload_test cluster cairn_test_cluster)
cairn_test(cluster_salvage_test cluster cairn_test_faults)
cairn_test(cluster_tls_test cluster cairn_test_cluster cairn_peer_pb)
target_compile_definitions(cluster_tls_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

cairn_skip_under_tsan(cluster_namespace_test cluster_safety_test cluster_salvage_test
    cluster_wire_test)
