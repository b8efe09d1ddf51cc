/* Deleted directories that can still be brought back. Such a tree is detached, and whole.
 *
 * Its row has its rank, when it was deleted and when it expires, the access id, atime and
 * `xattrs_txid` of its entry, the user behind its size, and the path. Two more tables find it by
 * path and by expiry. */
#ifndef SERVER_NAMESPACE_TRASH_H
#define SERVER_NAMESPACE_TRASH_H

#include "server/namespace/inode.h"

struct trash {
    struct inode inode;
    uint64_t rank; /* Above those deleted at its path before it. trash_add sets it. */
    uint64_t deleted_ms, expires_ms;
    struct bytes user, path; /* Borrowed. */
};

bool trash_get(struct view view, uint64_t id, struct trash *trash);

/* Finds the last tree that was deleted at `path` and expires after `now_ms`: any user's if `user`
 * is empty. */
bool trash_find_at(struct view view, struct bytes path, struct bytes user, uint64_t now_ms,
                   struct trash *trash);

/* Finds the next tree by expiry. `cursor` is empty at first, and then borrows from the view. */
bool trash_next(struct view view, struct bytes *cursor, struct trash *trash);

void trash_add(struct store *store, struct trash trash);
void trash_remove(struct store *store, const struct trash *trash);

#endif
