/* A row: what the store keeps, in one of its tables. Tables are ordered by memcmp of their keys.
 *
 * In LMDB a row's value is stored as
 *    u32     low half of the row's hash
 *    varint  txid of the edit that wrote it
 *    ...     value
 */
#ifndef SERVER_STORE_ROW_H
#define SERVER_STORE_ROW_H

#include "base/codec.h"

#define TABLE_COUNT 28U
#define KEY_MAX_SIZE ((size_t)480)
#define VALUE_MAX_SIZE ((size_t)1 << 20)

struct row {
    struct bytes key; /* Never empty. */
    struct bytes value;
    uint64_t txid;
    uint64_t hash; /* Of the table and all the above. The digest is the sum of these. */
};

uint64_t key_hash(unsigned table, struct bytes key);

/* `hash_of_key` is key_hash of the row's table and key. */
uint64_t row_hash(uint64_t hash_of_key, struct bytes value, uint64_t txid);

size_t row_stored_size(const struct row *row);
void row_store(uint8_t *to, const struct row *row);

/* Returns false if the row is damaged. `row` borrows `key` and `stored`. */
bool row_load(unsigned table, struct bytes key, struct bytes stored, struct row *row);

#endif
