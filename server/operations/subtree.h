/* Checking an ordinary user's rights over a whole subtree, without holding up anyone else.
 *
 * A small one is checked on the spot. For a large one the handler returns CALL_AGAIN, the check
 * runs in slices at a pinned txid, and the handler is called again. A read then goes on at that
 * txid. A write goes on at the tip, if nothing below has since changed in a way that could take a
 * right away; if something has, it is checked again. */
#ifndef SERVER_OPERATIONS_SUBTREE_H
#define SERVER_OPERATIONS_SUBTREE_H

#include "server/operations/call.h"

/* Checks the tree at `root`, whose path is for messages. */
int subtree_require(struct call *call, struct sight sight, const struct inode *root,
                    struct bytes path, enum demand demand);

/* Call before the handler, which may run only if this returns 0. */
int subtree_resume(struct call *call);

#endif
