#include "server/namespace/call.h"

#include "proto/message.h"
#include "proto/protocol.h"

void *call_result(struct call *call)
{
    const struct method *method = method_of(call->request->operation_case);
    const ProtobufCMessageDescriptor *type = method_result_type(method);
    ProtobufCMessage *result = arena_alloc(call->arena, type->sizeof_message);

    protobuf_c_message_init(type, result);
    call->reply.result_case = method->result;
    *reply_body(&call->reply) = result;
    return result;
}

int call_written(struct call *call, uint64_t inode_id)
{
    Pb__Written *written = call_result(call);

    written->txid = store_txid(call->namespace->store);
    written->inode_id = inode_id;
    return 0;
}

int call_walk(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    return walk_path(call->namespace->cache, call->view, from_pb(path), call->arena, walk,
                     call->err);
}

int call_find(struct call *call, ProtobufCBinaryData path, struct walk *walk)
{
    TRY(call_walk(call, path, walk));
    return walk_expect_found(walk, call->err);
}
