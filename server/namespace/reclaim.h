/* Freeing the rows of deleted trees.
 *
 * Deleting a directory only detaches it: with its entry and its link gone, no path and no id leads
 * to anything below it. Later edits take its entries out, a slice at a time, and each directory
 * among them is detached in its turn. */
#ifndef SERVER_NAMESPACE_RECLAIM_H
#define SERVER_NAMESPACE_RECLAIM_H

#include "server/namespace/namespace.h"

/* Removes an inode, and detaches it if it has entries. Leaves its ancestors' totals alone. */
void reclaim_inode(struct namespace *namespace, struct place place, const struct inode *inode);

void reclaim_apply(struct namespace *namespace, const Edit__Reclaim *reclaim);

/* Finds the first detached directory whose id is at least `*id`. */
bool reclaim_find(struct view view, uint64_t *id);

#endif
