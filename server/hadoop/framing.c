#include "server/hadoop/framing.h"

#include "base/check.h"

void frame_end(struct buffer *out, size_t start)
{
    uint32_t head = htobe32((uint32_t)(out->size - start - FRAME_HEAD_SIZE));

    memcpy(out->data + start, &head, sizeof head);
}

void frame_put(struct buffer *out, const void *first, const void *second, const void *third)
{
    const ProtobufCMessage *const messages[] = {first, second, third};
    size_t start = out->size;

    buffer_end_at(out, buffer_reserve(out, FRAME_HEAD_SIZE) + FRAME_HEAD_SIZE);
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        if (messages[i] == NULL)
            continue;
        size_t size = protobuf_c_message_get_packed_size(messages[i]);
        uint8_t *to = put_varint(buffer_reserve(out, VARINT_MAX_SIZE + size), size);
        buffer_end_at(out, to + protobuf_c_message_pack(messages[i], to));
    }
    frame_end(out, start);
}

uint64_t frame_measure(struct bytes input)
{
    uint32_t head;

    if (input.size < sizeof head)
        return 0;
    memcpy(&head, input.data, sizeof head);
    return sizeof head + (uint64_t)be32toh(head);
}

void *frame_take(struct reader *frame, const ProtobufCMessageDescriptor *type, struct arena *arena)
{
    struct bytes packed = take_sized(frame);

    return frame->failed ? NULL : message_unpack(type, packed, arena);
}
