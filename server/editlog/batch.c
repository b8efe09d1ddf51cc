#include "server/editlog/batch.h"

#include <xxhash.h>

static uint64_t checksum_of(struct bytes encoded)
{
    return XXH3_64bits(encoded.data + sizeof(uint64_t), encoded.size - sizeof(uint64_t));
}

void batch_encode(struct batch *batch, struct buffer *out)
{
    CHECK(batch->payload.size <= BATCH_MAX_PAYLOAD_SIZE);
    out->size = 0;
    uint8_t *to = buffer_reserve(out, BATCH_HEADER_SIZE + batch->payload.size) + sizeof(uint64_t);
    to = put_u32(to, (uint32_t)batch->payload.size);
    to = put_u32(to, batch->kind);
    to = put_u64(to, batch->position.txid);
    to = put_u64(to, batch->position.epoch);
    to = put_position(to, batch->previous);
    buffer_end_at(out, bytes_copy(to, batch->payload));

    batch->encoded = buffer_bytes(out);
    batch->position.checksum = checksum_of(batch->encoded);
    put_u64(out->data, batch->position.checksum);
}

bool batch_take(struct reader *reader, struct batch *batch)
{
    struct bytes start = reader->rest;

    if (start.size == 0)
        return false;
    batch->position.checksum = take_u64(reader);
    uint32_t payload_size = take_u32(reader);
    batch->kind = take_u32(reader);
    batch->position.txid = take_u64(reader);
    batch->position.epoch = take_u64(reader);
    batch->previous = take_position(reader);
    batch->payload = take_bytes(reader, payload_size);
    batch->encoded = bytes_of(start.data, start.size - reader->rest.size);
    return !reader->failed;
}

bool batch_is_sound(const struct batch *batch)
{
    return batch->position.checksum == checksum_of(batch->encoded) &&
           batch->payload.size <= BATCH_MAX_PAYLOAD_SIZE && position_is_possible(batch->position) &&
           batch->position.txid > batch->previous.txid &&
           batch->position.epoch >= batch->previous.epoch;
}
