cairn_schema(cairn_pb cairn/v1/cairn.proto pb)

add_library(cairn_proto STATIC message.c protocol.c rpc_address.c rpc_call.c rpc_channel.c
            rpc_connection.c rpc_convert.c rpc_credentials.c rpc_diagnosis.c rpc_door.c
            rpc_loop.c rpc_pager.c rpc_server.c rpc_settings.c rpc_stream.c)
target_link_libraries(cairn_proto PUBLIC cairn_base cairn_pb cairn_tls ${GRPC_LIBRARY} ${GPR_LIBRARY})
