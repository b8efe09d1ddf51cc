/* Inodes as clients see them. */
#ifndef SERVER_OPERATIONS_DESCRIBE_H
#define SERVER_OPERATIONS_DESCRIBE_H

#include "server/operations/call.h"

/* Remembers the last access that it read, which the next inode probably shares. */
struct describer {
    struct call *call;
    bool has_access;
    uint32_t access_id;
    struct access access;
};

const struct access *describer_access(struct describer *describer, const struct inode *inode);

/* Fills in all but the name and what only Stat gives. Returns about how large that is when packed.
 */
size_t describe(struct describer *describer, struct sight sight, const struct inode *inode,
                Pb__Inode *out);

/* The inode with its mtime, which for a directory is in another row. */
struct inode inode_with_mtime(struct call *call, struct sight sight, const struct inode *inode);

/* Are the two equal in all that they have of their own? Both must have their mtimes. */
bool inodes_match(const struct inode *a, const struct inode *b);

#endif
