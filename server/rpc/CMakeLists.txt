find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share /usr/local/share
          PATH_SUFFIXES grpc-proto REQUIRED)

cairn_schema(cairn_health_pb ${GRPC_PROTO_DIR}/grpc/health/v1/health.proto health_pb)
cairn_schema(cairn_reflection_pb ${GRPC_PROTO_DIR}/grpc/reflection/v1/reflection.proto reflection_pb)
cairn_schema(cairn_outline_pb outline.proto outline)
cairn_descriptors(descriptors.inc
    ROOTS ${PROJECT_SOURCE_DIR}/proto ${GRPC_PROTO_DIR}
    SCHEMAS ${PROJECT_SOURCE_DIR}/proto/cairn/v1/cairn.proto
            ${GRPC_PROTO_DIR}/grpc/health/v1/health.proto
            ${GRPC_PROTO_DIR}/grpc/reflection/v1/reflection.proto
            ${GRPC_PROTO_DIR}/grpc/reflection/v1alpha/reflection.proto)

# The services that every gRPC server offers.
add_library(cairn_rpc_standard STATIC health.c reflection.c reflection_index.c descriptors.inc)
target_include_directories(cairn_rpc_standard PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cairn_rpc_standard PUBLIC cairn_proto
                      PRIVATE cairn_health_pb cairn_reflection_pb cairn_outline_pb)

# Cairn's own: clients' requests, and the links between nodes.
add_library(cairn_transport STATIC link.c peers.c streams.c unary.c)
target_link_libraries(cairn_transport PUBLIC cairn_node)
