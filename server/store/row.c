#include "server/store/row.h"

#define XXH_INLINE_ALL /* Rows are short, and hashed on every read. */
#include <xxhash.h>

uint64_t key_hash(unsigned table, struct bytes key)
{
    return XXH3_64bits_withSeed(key.data, key.size, table);
}

uint64_t row_hash(uint64_t hash_of_key, struct bytes value, uint64_t txid)
{
    return XXH3_64bits_withSeed(value.data, value.size, hash_of_key + txid);
}

size_t row_stored_size(const struct row *row)
{
    uint8_t txid[VARINT_MAX_SIZE];

    return sizeof(uint32_t) + (size_t)(put_varint(txid, row->txid) - txid) + row->value.size;
}

void row_store(uint8_t *to, const struct row *row)
{
    bytes_copy(put_varint(put_u32(to, (uint32_t)row->hash), row->txid), row->value);
}

bool row_load(unsigned table, struct bytes key, struct bytes stored, struct row *row)
{
    struct reader reader = reader_of(stored);
    uint32_t checksum = take_u32(&reader);

    row->key = key;
    row->txid = take_varint(&reader);
    row->value = reader.rest;
    /* A damaged size could lead the hash off the end of the map. */
    if (reader.failed || key.size > KEY_MAX_SIZE || row->value.size > VALUE_MAX_SIZE)
        return false;
    row->hash = row_hash(key_hash(table, key), row->value, row->txid);
    return (uint32_t)row->hash == checksum;
}
