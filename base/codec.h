/* Numbers as stored: little-endian words and protobuf's varints.
 *
 * A put_* function needs room at `to` and returns the end of what it wrote. A take_* function
 * consumes from a reader; past the end it returns zeros and sets `failed`, so a decoder checks
 * once, when it is done. */
#ifndef BASE_CODEC_H
#define BASE_CODEC_H

#include <endian.h>

#include "base/bytes.h"

#define VARINT_MAX_SIZE ((size_t)10)

static inline uint8_t *put_u32(uint8_t *to, uint32_t value)
{
    value = htole32(value);
    return bytes_copy(to, bytes_of(&value, sizeof value));
}

static inline uint8_t *put_u64(uint8_t *to, uint64_t value)
{
    value = htole64(value);
    return bytes_copy(to, bytes_of(&value, sizeof value));
}

static inline uint8_t *put_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* Zigzag: a small difference of either sign takes few bytes. */
static inline uint8_t *put_difference(uint8_t *to, uint64_t value, uint64_t base)
{
    uint64_t difference = value - base;

    return put_varint(to, (difference << 1) ^ (0 - (difference >> 63)));
}

static inline uint8_t *put_sized(uint8_t *to, struct bytes bytes)
{
    return bytes_copy(put_varint(to, bytes.size), bytes);
}

struct reader {
    struct bytes rest;
    bool failed;
};

static inline struct reader reader_of(struct bytes bytes)
{
    return (struct reader){bytes, false};
}

static inline struct bytes take_bytes(struct reader *reader, uint64_t size)
{
    if (size > reader->rest.size) {
        *reader = (struct reader){.failed = true};
        return bytes_of(NULL, 0);
    }
    struct bytes taken = bytes_of(reader->rest.data, size);
    reader->rest = bytes_after(reader->rest, size);
    return taken;
}

static inline uint32_t take_u32(struct reader *reader)
{
    uint32_t value = 0;

    bytes_copy(&value, take_bytes(reader, sizeof value));
    return le32toh(value);
}

static inline uint64_t take_u64(struct reader *reader)
{
    uint64_t value = 0;

    bytes_copy(&value, take_bytes(reader, sizeof value));
    return le64toh(value);
}

static inline uint64_t take_varint(struct reader *reader)
{
    uint64_t value = 0;

    for (size_t i = 0; i < reader->rest.size && i < VARINT_MAX_SIZE; i++) {
        uint8_t byte = reader->rest.data[i];
        value |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            reader->rest = bytes_after(reader->rest, i + 1);
            return value;
        }
    }
    *reader = (struct reader){.failed = true};
    return 0;
}

static inline uint64_t take_difference(struct reader *reader, uint64_t base)
{
    uint64_t zigzag = take_varint(reader);

    return base + ((zigzag >> 1) ^ (0 - (zigzag & 1)));
}

static inline struct bytes take_sized(struct reader *reader)
{
    return take_bytes(reader, take_varint(reader));
}

#endif
