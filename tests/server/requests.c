#include "tests/server/requests.h"

void *new_message(struct trial *trial, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&trial->arena, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

/* The array doubles each time that its count reaches a power of two. */
void *grow_field(struct trial *trial, void *items, size_t count, size_t item_size)
{
    if ((count & (count - 1)) != 0)
        return items;
    uint8_t *larger = arena_alloc(&trial->arena, MAX(2 * count, 1) * item_size);
    bytes_copy(larger, bytes_of(items, count * item_size));
    return larger;
}

void select_field(ProtobufCMessage *message, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);

    memcpy((char *)message + field->quantifier_offset, &field->id, sizeof field->id);
}

Pb__Request *new_request(struct trial *trial, Pb__Request__OperationCase operation)
{
    Pb__Request *request = new_message(trial, &pb__request__descriptor);

    request->operation_case = operation;
    *request_body(request) = new_message(trial, method_request_type(method_of(operation)));
    return request;
}

static ProtobufCBinaryData *text_field(Pb__Request *request, size_t index)
{
    ProtobufCMessage *body = *request_body(request);
    const ProtobufCFieldDescriptor *field = &body->descriptor->fields[index];

    CHECK(index < body->descriptor->n_fields && field->type == PROTOBUF_C_TYPE_BYTES);
    return (void *)((char *)body + field->offset);
}

ProtobufCBinaryData *request_path(Pb__Request *request)
{
    return text_field(request, 0);
}

Pb__Request *path_request(struct trial *trial, Pb__Request__OperationCase operation,
                          const char *path)
{
    Pb__Request *request = new_request(trial, operation);

    *request_path(request) = string_to_pb(path);
    return request;
}

Pb__Request *snapshot_request(struct trial *trial, Pb__Request__OperationCase operation,
                              const char *path, const char *name)
{
    Pb__Request *request = path_request(trial, operation, path);

    *text_field(request, 1) = string_to_pb(name);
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
    request->delete_->purge = (flags & PURGE) != 0;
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

Pb__Request *chmod_request(struct trial *trial, const char *path, uint32_t mode)
{
    Pb__Attributes *attributes = new_message(trial, &pb__attributes__descriptor);

    SET_OPTIONAL(attributes, mode, mode);
    return set_attributes_request(trial, path, attributes);
}

Pb__Request *set_xattr_request(struct trial *trial, const char *path, const char *name,
                               const char *value)
{
    Pb__Request *request = PATH_REQUEST(trial, SET_XATTR, path);

    request->set_xattr->name = string_to_pb(name);
    request->set_xattr->value = string_to_pb(value);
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

Pb__Step *step_of(struct trial *trial, const Pb__Request *request)
{
    Pb__Step *step = new_message(trial, &pb__step__descriptor);

    step->operation_case = (Pb__Step__OperationCase)request->operation_case;
    step->mkdir = request->mkdir; /* Or whichever it is. */
    return step;
}

void add_step(struct trial *trial, Pb__Request *transaction, const Pb__Request *request)
{
    *PUSH(trial, transaction->transact, steps) = step_of(trial, request);
}

Pb__Step *condition_step(struct trial *trial, Pb__Condition *condition)
{
    Pb__Step *step = new_message(trial, &pb__step__descriptor);

    SET_OPTIONAL(step, condition, condition);
    return step;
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
