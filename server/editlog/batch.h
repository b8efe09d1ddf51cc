/* A batch: the unit of the edit log, byte for byte the same on every node.
 *
 *    0  u64  XXH3 of the rest
 *    8  u32  size of the payload
 *   12  u32  kind
 *   16  u64  txid of its last edit
 *   24  u64  epoch of the active that wrote it
 *   32  ...  position of the batch before it: txid, epoch, checksum
 *   56  ...  payload
 *
 * It holds the txids after the previous batch's, at least one. Epochs never fall. */
#ifndef SERVER_EDITLOG_BATCH_H
#define SERVER_EDITLOG_BATCH_H

#include "base/buffer.h"
#include "base/check.h"
#include "server/position.h"

#define BATCH_HEADER_SIZE ((size_t)56)
#define BATCH_MAX_PAYLOAD_SIZE (6 * MIB)

enum batch_kind {
    BATCH_EDITS = 1,   /* An edit.proto Batch. The log does not look inside. */
    BATCH_EPOCH = 2,   /* An active's first: a cairn.proto Failover. */
    BATCH_MEMBERS = 3, /* A peer.proto Membership. */
};

struct batch {
    uint32_t kind;
    struct position previous, position;
    struct bytes payload;
    struct bytes encoded; /* Header and payload. */
};

/* Encodes the batch into `out`, which it empties first. Fills in the checksum and `encoded`. */
void batch_encode(struct batch *batch, struct buffer *out);

/* Takes one batch, which borrows from the reader. Returns false at the end, or if it is cut off. */
bool batch_take(struct reader *reader, struct batch *batch);

/* For a batch that came from a disk or a network. */
bool batch_is_sound(const struct batch *batch);

#endif
