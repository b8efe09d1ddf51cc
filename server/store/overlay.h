/* An overlay: the recent versions of rows, in memory, for a range of txids.
 *
 * Each key has a slot, found by hash or in key order (a skip list for each table), and a slot has
 * its versions, newest first. One thread writes. Any thread may read at the same time, without a
 * lock, at a txid that the writer has finished with and will not undo. Nothing is freed before the
 * overlay is. */
#ifndef SERVER_STORE_OVERLAY_H
#define SERVER_STORE_OVERLAY_H

#include "server/store/mark.h"
#include "server/store/row.h"

struct overlay;
struct slot;

struct version {
    const struct version *older;
    uint64_t txid;
    uint64_t hash; /* The row's; 0 if deleted. */
    uint32_t size;
    bool deleted;
    uint8_t value[];
};

/* References are counted on the writer's thread. A new overlay has one, and is quickest while it
 * holds no more than about `usual_bytes`. */
struct overlay *overlay_create(size_t usual_bytes);
void overlay_retain(struct overlay *overlay);
void overlay_release(struct overlay *overlay);

/* Adds a version of `row->key`, whose txid must not be below any here. */
void overlay_write(struct overlay *overlay, unsigned table, uint64_t hash_of_key,
                   const struct row *row, bool deleted);

/* Notes the end of a batch. */
void overlay_mark(struct overlay *overlay, struct mark mark);

/* Drops the versions and marks above `txid`. */
void overlay_undo(struct overlay *overlay, uint64_t txid);

/* Oldest first. For the writer, or for anyone once it has stopped. */
const struct mark *overlay_marks(const struct overlay *overlay, size_t *count);
size_t overlay_bytes(const struct overlay *overlay);

/* These return NULL if there is no such slot. */
const struct slot *overlay_find(const struct overlay *overlay, unsigned table, struct bytes key,
                                uint64_t hash_of_key);
const struct slot *overlay_seek(const struct overlay *overlay, unsigned table, struct bytes from);
const struct slot *slot_next(const struct slot *slot);

struct bytes slot_key(const struct slot *slot);

/* The newest version at or below `txid`, or NULL. */
const struct version *slot_version(const struct slot *slot, uint64_t txid);

static inline struct row version_row(struct bytes key, const struct version *version)
{
    return (struct row){key, bytes_of(version->value, version->size), version->txid, version->hash};
}

#endif
