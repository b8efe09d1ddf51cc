cairn_schema(cairn_pb cairn/v1/cairn.proto pb)

add_library(cairn_proto STATIC message.c protocol.c)
target_link_libraries(cairn_proto PUBLIC cairn_base cairn_pb ${GRPC_LIBRARY} ${GPR_LIBRARY})
