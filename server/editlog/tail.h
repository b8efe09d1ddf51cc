/* The newest batches, in memory and side by side, as they are sent. Private to the log. */
#ifndef SERVER_EDITLOG_TAIL_H
#define SERVER_EDITLOG_TAIL_H

#include "server/editlog/batch.h"

struct tail_item {
    uint64_t after_txid;
    size_t offset;
};

struct tail {
    struct buffer batches;
    struct tail_item *items;
    size_t count, capacity;
};

void tail_free(struct tail *tail);
void tail_append(struct tail *tail, const struct batch *batch);

/* Drops the batches after `txid`. */
void tail_truncate(struct tail *tail, uint64_t txid);

/* Drops the oldest batches if there are too many, but none after `synced_txid`. */
void tail_trim(struct tail *tail, uint64_t synced_txid);

/* Where the batch that holds the edit after `txid` starts. `txid` is below the last batch's end.
 * Returns false if that batch is not here. */
bool tail_find_start(const struct tail *tail, uint64_t txid, uint64_t *start_txid);

/* The batches after `txid`, until they pass `max_bytes`. Empty if no batch here starts there. */
struct bytes tail_read(const struct tail *tail, uint64_t txid, size_t max_bytes);

#endif
