#include "proto/message.h"

void *message_new(const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    void *message = arena_alloc(arena, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(void *arena, void *piece)
{
    (void)arena;
    (void)piece;
}

void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes,
                     struct arena *arena)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = arena};

    return protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
}

void message_pack(struct buffer *out, const ProtobufCMessage *message)
{
    uint8_t *to = buffer_reserve(out, protobuf_c_message_get_packed_size(message));

    buffer_end_at(out, to + protobuf_c_message_pack(message, to));
}

void message_pack_field(struct buffer *out, uint32_t field, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *to = buffer_reserve(out, 2 * VARINT_MAX_SIZE + size);

    to = put_varint(to, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    to = put_varint(to, size);
    buffer_end_at(out, to + protobuf_c_message_pack(message, to));
}
