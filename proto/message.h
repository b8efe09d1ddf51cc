/* protobuf-c with Cairn's buffers and arenas. */
#ifndef PROTO_MESSAGE_H
#define PROTO_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/codec.h"

static inline struct bytes from_pb(ProtobufCBinaryData field)
{
    return bytes_of(field.data, field.len);
}

/* The field borrows `bytes`; packing does not write to it. */
static inline ProtobufCBinaryData to_pb(struct bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static inline ProtobufCBinaryData string_to_pb(const char *text)
{
    return to_pb(bytes_of_string(text));
}

/* An empty message that lives in `arena`. */
void *message_new(const ProtobufCMessageDescriptor *type, struct arena *arena);

/* Returns a message that lives in `arena` and borrows nothing, or NULL if `bytes` is malformed. */
void *message_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes,
                     struct arena *arena);

/* Appends the packed message. */
void message_pack(struct buffer *out, const ProtobufCMessage *message);

/* Appends the message as field number `field` of an enclosing one. A message is the concatenation
 * of its fields, so a repeated field can be written an element at a time. */
void message_pack_field(struct buffer *out, uint32_t field, const ProtobufCMessage *message);

/* The same in one pass instead of two, for a message that is known to pack into `most_bytes`. */
void message_pack_small_field(struct buffer *out, uint32_t field, const ProtobufCMessage *message,
                              size_t most_bytes);

/* Stands for one or more fields that are packed already, and borrows them. */
ProtobufCMessageUnknownField message_as_unknown(struct bytes packed_fields);

/* Has the message end with those, if there are any, when it is packed. */
void message_attach(ProtobufCMessage *message, struct bytes packed_fields, struct arena *arena);

static inline uint8_t *put_tag_of_sized(uint8_t *to, unsigned field)
{
    return put_varint(to, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
}

/* What was written after the byte at `start` gets its size there, and moves if that takes more. */
static inline uint8_t *end_sized(uint8_t *start, const uint8_t *end)
{
    size_t size = (size_t)(end - start) - 1;
    uint8_t head[VARINT_MAX_SIZE];
    size_t head_size = (size_t)(put_varint(head, size) - head);

    if (head_size > 1)
        memmove(start + head_size, start + 1, size);
    (void)put_varint(start, size);
    return start + head_size + size;
}

/* One field of a packed message, for where unpacking all of it would cost too much. */
struct packed_field {
    uint64_t number;
    uint64_t value;     /* Of a varint. */
    struct bytes bytes; /* Of a string or a message. */
};

/* Returns false at the end. A field of another type than those fails the reader. */
static inline bool take_packed_field(struct reader *reader, struct packed_field *field)
{
    if (reader->rest.size == 0)
        return false;
    uint64_t tag = take_varint(reader);
    *field = (struct packed_field){.number = tag >> 3};
    if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_VARINT)
        field->value = take_varint(reader);
    else if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        field->bytes = take_sized(reader);
    else
        *reader = (struct reader){.failed = true};
    return !reader->failed;
}

/* Takes one element that message_pack_field wrote, still packed. */
static inline struct bytes take_message_field(struct reader *reader)
{
    (void)take_varint(reader);
    return take_sized(reader);
}

#endif
