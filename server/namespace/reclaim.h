/* Freeing the rows of deleted inodes.
 *
 * Deleting a directory only detaches it: with its entry and its link gone, no path and no id leads
 * to anything below it. Later edits take its entries out, a slice at a time, and each directory
 * among them is detached in its turn. */
#ifndef SERVER_NAMESPACE_RECLAIM_H
#define SERVER_NAMESPACE_RECLAIM_H

#include "server/namespace/directories.h"

/* Frees an inode that has lost its entry, or queues it if it has entries of its own. `pen` is that
 * of the directory that it was in. */
void reclaim_inode(struct directories *directories, struct pen pen, const struct inode *inode);

/* Frees up to `count` inodes in the queued directories, from `id` on. */
void reclaim_slice(struct directories *directories, uint64_t id, uint32_t count);

#endif
