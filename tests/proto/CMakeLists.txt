add_library(cairn_test_rpc STATIC caller.c port.c)
target_link_libraries(cairn_test_rpc PUBLIC cairn_proto PkgConfig::cmocka)

cairn_test(protocol_test unit cairn_proto)
cairn_test(rpc_test unit cairn_test_rpc)
cairn_test(health_test unit cairn_test_rpc cairn_rpc_standard cairn_health_pb)
cairn_test(reflection_test unit cairn_test_rpc cairn_rpc_standard cairn_reflection_pb)
cairn_test(peers_test unit cairn_test_rpc cairn_transport)
cairn_test(schema_test unit cairn_proto cairn_edit_pb cairn_peer_pb cairn_health_pb
           cairn_reflection_pb)
