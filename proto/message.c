#include "proto/message.h"

#include "base/check.h"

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

    to = put_varint(put_tag_of_sized(to, field), size);
    buffer_end_at(out, to + protobuf_c_message_pack(message, to));
}

void message_pack_small_field(struct buffer *out, uint32_t field, const ProtobufCMessage *message,
                              size_t most_bytes)
{
    uint8_t *start = put_tag_of_sized(buffer_reserve(out, 2 * VARINT_MAX_SIZE + most_bytes), field);
    size_t size = protobuf_c_message_pack(message, start + 1);

    CHECK(size <= most_bytes);
    buffer_end_at(out, end_sized(start, start + 1 + size));
}

/* protobuf-c writes an unknown field's tag, and then its bytes as they are. */
ProtobufCMessageUnknownField message_as_unknown(struct bytes packed_fields)
{
    struct reader reader = reader_of(packed_fields);
    uint64_t tag = take_varint(&reader);

    return (ProtobufCMessageUnknownField){(uint32_t)(tag >> 3), (ProtobufCWireType)(tag & 7),
                                          reader.rest.size, (uint8_t *)reader.rest.data};
}

void message_attach(ProtobufCMessage *message, struct bytes packed_fields, struct arena *arena)
{
    message->unknown_fields = ARENA_NEW(arena, ProtobufCMessageUnknownField);
    *message->unknown_fields = message_as_unknown(packed_fields);
    message->n_unknown_fields = packed_fields.size > 0;
}
