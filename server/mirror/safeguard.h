/* A mirror carries no blocks, so it could never put back a file's data that it had removed. So no
 * copy holds a file with blocks: a tree that has one cannot become a copy, and nothing but the
 * mirror writes to one afterwards. */
#ifndef SERVER_MIRROR_SAFEGUARD_H
#define SERVER_MIRROR_SAFEGUARD_H

#include "server/operations/call.h"

/* Fails if the walk's last inode, or any below it, is a file with blocks. */
int safeguard_expect_no_blocks(struct call *call, const struct walk *walk);

#endif
