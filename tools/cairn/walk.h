/* A walk over a tree in the cluster: depth first, in name order, in bounded memory. Directories are
 * listed ahead of the visitor, many to a round trip. It is no snapshot. */
#ifndef TOOLS_CAIRN_WALK_H
#define TOOLS_CAIRN_WALK_H

#include "tools/cairn/command.h"

/* Runs on the caller's thread; the arguments last for the call. False ends the walk. */
typedef bool visit_fn(struct invocation *invocation, const char *path,
                      const struct cairn_inode *inode);

/* Visits `path`, whose inode is `root`, and everything under it. A directory that cannot be listed
 * goes to invocation_fail. */
void walk_tree(struct invocation *invocation, const char *path, const struct cairn_inode *root,
               visit_fn *visit);

#endif
