#include "server/namespace/key.h"

#include "base/check.h"

#define LOW_BITS UINT64_C(0x0101010101010101)
#define TOP_BITS (LOW_BITS << 7)

uint8_t *put_id(uint8_t *to, uint64_t id)
{
    int size = id == 0 ? 0 : 8 - __builtin_clzll(id) / 8;

    *to++ = (uint8_t)size;
    while (size-- > 0)
        *to++ = (uint8_t)(id >> (8 * size));
    return to;
}

uint64_t take_id(struct reader *reader)
{
    struct bytes digits = take_sized(reader);
    uint64_t id = 0;

    for (size_t i = 0; i < digits.size; i++)
        id = id << 8 | digits.data[i];
    return id;
}

struct bytes id_key(struct key *space, uint64_t id)
{
    return bytes_of(space->data, (size_t)(put_id(space->data, id) - space->data));
}

static bool word_at(struct bytes bytes, size_t offset, uint64_t *word)
{
    struct reader reader = reader_of(bytes_after(bytes, offset));

    *word = take_u64(&reader);
    return !reader.failed;
}

/* 0x80 to 0xff become 1 to 128, and 0x01 to 0x7f become 129 to 255. So ASCII only has its top bit
 * flipped, which is done a word at a time. */
struct bytes entry_key(struct key *space, uint64_t directory_id, struct bytes name)
{
    uint8_t *to = put_id(space->data, directory_id);
    size_t i = 0;

    CHECK(name.size <= NAME_MAX_SIZE);
    for (uint64_t word; word_at(name, i, &word) && (word & TOP_BITS) == 0; i += sizeof word)
        to = put_u64(to, word ^ TOP_BITS);
    for (; i < name.size; i++)
        *to++ = (uint8_t)((name.data[i] ^ 0x80) + (name.data[i] >> 7));
    *to++ = 0;
    return bytes_of(space->data, (size_t)(to - space->data));
}

static bool are_all_above_128(uint64_t word)
{
    return (word & (word - LOW_BITS) & TOP_BITS) == TOP_BITS;
}

struct bytes entry_key_name(struct bytes key, uint8_t *to)
{
    struct reader reader = reader_of(key);
    size_t size = 0;

    (void)take_sized(&reader); /* The directory's id. */
    for (uint64_t word; word_at(reader.rest, size, &word) && are_all_above_128(word);
         size += sizeof word)
        (void)put_u64(to + size, word ^ TOP_BITS);
    for (; size < reader.rest.size && reader.rest.data[size] != 0; size++) {
        uint8_t code = reader.rest.data[size];
        to[size] = (uint8_t)((code - (code <= 128)) ^ 0x80);
    }
    return bytes_of(to, size);
}

bool find_id(struct view view, unsigned table, uint64_t *id, struct row *row)
{
    struct key key;
    struct scan scan;
    struct row first;

    scan_open(&scan, view, table, id_key(&key, *id));
    bool found = scan_next(&scan, &first);
    scan_close(&scan);
    if (!found)
        return false;
    struct reader reader = reader_of(first.key);
    *id = take_id(&reader);
    if (row != NULL)
        *row = first;
    return true;
}
