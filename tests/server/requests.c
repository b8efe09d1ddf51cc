#include "tests/server/requests.h"

void *new_message(struct trial *trial, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&trial->arena, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

Pb__Request *new_request(struct trial *trial, Pb__Request__OperationCase operation)
{
    Pb__Request *request = new_message(trial, &pb__request__descriptor);

    request->operation_case = operation;
    *request_body(request) = new_message(trial, method_request_type(method_of(operation)));
    return request;
}

Pb__Request *mkdir_request(struct trial *trial, const char *path, unsigned flags)
{
    Pb__Request *request = REQUEST(trial, MKDIR);

    request->mkdir->path = string_to_pb(path);
    request->mkdir->parents = (flags & PARENTS) != 0;
    return request;
}

Pb__Request *create_request(struct trial *trial, const char *path, unsigned flags)
{
    Pb__Request *request = REQUEST(trial, CREATE);

    request->create->path = string_to_pb(path);
    request->create->parents = (flags & PARENTS) != 0;
    request->create->overwrite = (flags & OVERWRITE) != 0;
    return request;
}

Pb__Request *symlink_request(struct trial *trial, const char *path, const char *target,
                             unsigned flags)
{
    Pb__Request *request = REQUEST(trial, SYMLINK);

    request->symlink->path = string_to_pb(path);
    request->symlink->target = string_to_pb(target);
    request->symlink->parents = (flags & PARENTS) != 0;
    request->symlink->overwrite = (flags & OVERWRITE) != 0;
    return request;
}

Pb__Request *rename_request(struct trial *trial, const char *from, const char *to, unsigned flags)
{
    Pb__Request *request = REQUEST(trial, RENAME);

    request->rename->source = string_to_pb(from);
    request->rename->destination = string_to_pb(to);
    request->rename->overwrite = (flags & OVERWRITE) != 0;
    return request;
}

Pb__Request *delete_request(struct trial *trial, const char *path, unsigned flags)
{
    Pb__Request *request = REQUEST(trial, DELETE);

    request->delete_->path = string_to_pb(path);
    request->delete_->recursive = (flags & RECURSIVE) != 0;
    return request;
}

Pb__Request *set_attributes_request(struct trial *trial, const char *path,
                                    Pb__Attributes *attributes)
{
    Pb__Request *request = REQUEST(trial, SET_ATTRIBUTES);

    request->set_attributes->path = string_to_pb(path);
    request->set_attributes->attributes = attributes;
    return request;
}

Pb__Request *stat_request(struct trial *trial, const char *path)
{
    Pb__Request *request = REQUEST(trial, STAT);

    request->stat->path = string_to_pb(path);
    return request;
}

Pb__Request *list_request(struct trial *trial, const char *path, const char *after, uint32_t limit)
{
    Pb__Request *request = REQUEST(trial, LIST);

    request->list->path = string_to_pb(path);
    request->list->start_after = string_to_pb(after);
    request->list->limit = limit;
    return request;
}

Pb__Request *usage_request(struct trial *trial, const char *path)
{
    Pb__Request *request = REQUEST(trial, USAGE);

    request->usage->path = string_to_pb(path);
    return request;
}

enum cairn_code reply_code(const Pb__Reply *reply)
{
    return reply->result_case == PB__REPLY__RESULT_ERROR ? (enum cairn_code)reply->error->code
                                                         : CAIRN_OK;
}

const char *text_of(struct trial *trial, ProtobufCBinaryData field)
{
    return (const char *)arena_copy(&trial->arena, from_pb(field)).data;
}

bool messages_equal(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    struct buffer packed_a = {0};
    struct buffer packed_b = {0};

    message_pack(&packed_a, a);
    message_pack(&packed_b, b);
    bool are_equal = bytes_equal(buffer_bytes(&packed_a), buffer_bytes(&packed_b));
    buffer_free(&packed_a);
    buffer_free(&packed_b);
    return are_equal;
}
