/* A walk over a tree in the cluster: depth first, in name order, in bounded memory. Directories are
 * listed ahead of the visitor, many to a round trip. It is no snapshot. */
#ifndef TOOLS_CAIRN_FS_WALK_H
#define TOOLS_CAIRN_FS_WALK_H

#include "tools/cairn/command.h"

struct visit {
    const char *path;
    const struct cairn_inode *inode;
    size_t depth; /* The root is at 0. */
    bool is_last; /* In its directory. */
};

enum walk_turn {
    WALK_INTO,
    WALK_PAST, /* Leaves out what is below this entry. */
    WALK_STOP,
};

/* Runs on the caller's thread, and may start writes. `visit` lasts for the call. */
typedef enum walk_turn visit_fn(void *context, const struct visit *visit);

/* Visits `path`, whose inode is `root`, and everything under it. A directory that cannot be listed
 * goes to invocation_fail. */
void walk_tree(struct invocation *invocation, const char *path, const struct cairn_inode *root,
               void *context, visit_fn *visit);

/* Calls `each` on the operands and, with -R, on all but the symlinks below them, going on past
 * refusals. Returns the exit status. */
int walk_operands(struct invocation *invocation, operand_fn *each, const void *context);

#endif
