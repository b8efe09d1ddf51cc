/* Deleted directories that can still be brought back. Such a tree is detached, and whole.
 *
 * Its row has its rank, when it was deleted and when it expires, the access id, atime and
 * `xattrs_txid` of its entry, the user behind its size, and the path. Two more tables find it by
 * path and by expiry. Each lists it under its user and under ANY_USER, so that no user's request
 * reads another's rows. */
#ifndef SERVER_NAMESPACE_TRASH_H
#define SERVER_NAMESPACE_TRASH_H

#include "server/namespace/inode.h"

#define ANY_USER bytes_of(NULL, 0)
#define TRASH_CURSOR_MAX_SIZE ((size_t)27) /* Three ids. */

struct trash {
    struct inode inode;
    uint64_t rank; /* Above those deleted before it. trash_add sets it. */
    uint64_t deleted_ms, expires_ms;
    struct bytes user, path; /* Borrowed. */
};

bool trash_get(struct view view, uint64_t id, struct trash *trash);

/* Finds the last tree that `user` deleted at `path`. It may have expired. */
bool trash_find_at(struct view view, struct bytes user, struct bytes path, struct trash *trash);

/* The user's next tree by expiry. `cursor` is empty at first, and then borrows from the view. */
bool trash_next(struct view view, struct bytes user, struct bytes *cursor, struct trash *trash);

void trash_add(struct store *store, struct trash trash);
void trash_remove(struct store *store, const struct trash *trash);

#endif
