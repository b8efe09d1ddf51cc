/* Inodes as clients see them. */
#ifndef SERVER_OPERATIONS_DESCRIBE_H
#define SERVER_OPERATIONS_DESCRIBE_H

#include "server/namespace/xattrs.h"
#include "server/operations/call.h"

/* The other types of an AclEntry follow in the order of `enum acl_type`. */
#define FIRST_ACL_TYPE PB__ACL_ENTRY__TYPE__USER

/* Remembers the last access that it read, which the next inode probably shares. */
struct describer {
    struct call *call;
    bool tells_snapshots; /* Whether a directory allows them, and how many it has. */
    bool has_access;
    uint32_t access_id;
    struct access access;
};

const struct access *describer_access(struct describer *describer, const struct inode *inode);

/* Fills in all but the name and what only Stat gives. Returns about how large that is when packed.
 */
size_t describe(struct describer *describer, struct sight sight, const struct inode *inode,
                Pb__Inode *out);

/* All that its layout says, but for the blocks. */
void describe_layout(const struct inode *inode, Pb__Inode *out);

/* These three make what they give in the call's arena. The first two append to a repeated field. */
void describe_acl(struct call *call, const struct access *access, Pb__AclEntry ***entries,
                  size_t *count);
void describe_xattr(struct call *call, struct xattr xattr, Pb__Xattr ***xattrs, size_t *count);

/* Each limit is as a directory's row has it. */
Pb__Quota *describe_quota(struct call *call, uint64_t max_names, uint64_t max_bytes);

/* The inode with its mtime, which for a directory is in another row. */
struct inode inode_with_mtime(struct call *call, struct sight sight, const struct inode *inode);

/* Are the two equal in all that they have of their own? Both must have their mtimes. */
bool inodes_match(const struct inode *a, const struct inode *b);

#endif
