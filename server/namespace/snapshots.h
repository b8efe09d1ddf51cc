/* Snapshots: names for txids, on a directory. history.h keeps what they see.
 *
 * A snapshot's row has its txid and time, and then the access id, atime and `xattrs_txid` that its
 * directory had, since that directory's entry is in its parent, where the snapshot cannot see. */
#ifndef SERVER_NAMESPACE_SNAPSHOTS_H
#define SERVER_NAMESPACE_SNAPSHOTS_H

#include "server/namespace/directories.h"

struct snapshot {
    uint64_t txid;
    uint64_t time_ms;
    struct inode root;
};

/* Decodes a row of TABLE_SNAPSHOTS. */
struct snapshot snapshot_decode(uint64_t directory_id, const struct row *row);

bool snapshot_get(struct view view, struct place place, struct snapshot *snapshot);

/* The txid of the newest snapshot, of any directory, that is not above `txid`; 0 if there is none.
 */
uint64_t snapshots_newest(struct view view, uint64_t txid);

/* What the next call may cost, in rows. */
#define WITNESS_COST 32U

/* The newest snapshot, not above `txid`, that has this row of TABLE_ENTRIES in its tree; 0 if there
 * is none. The row must have lasted till then. After some dozens of other trees' snapshots it gives
 * up, and returns the next. */
uint64_t snapshots_find_witness(struct view view, const struct row *entry, uint64_t txid);

/* Is the inode in any snapshot? It looks in the newest first. `*climbs` counts the work, from 0,
 * and once that comes to a few thousand rows the answer is no. */
bool snapshots_have_inode(struct view view, uint64_t id, size_t *climbs);

/* The snapshot is of the present txid, and must be its edit's only change. */
void snapshots_create(struct directories *directories, const struct inode *directory,
                      struct bytes name, uint64_t time_ms);
void snapshots_delete(struct directories *directories, struct place place);
void snapshots_rename(struct store *store, struct place place, struct bytes new_name);

/* Releases up to `count` copies that deleted snapshots hold, from the one at `txid` on. */
void snapshots_release(struct blocks *blocks, uint64_t txid, size_t count);

#endif
