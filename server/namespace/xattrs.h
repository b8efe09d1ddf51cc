/* Extended attributes: a row each, under the inode's id. */
#ifndef SERVER_NAMESPACE_XATTRS_H
#define SERVER_NAMESPACE_XATTRS_H

#include "base/arena.h"
#include "server/namespace/inode.h"

#define XATTRS_MAX_COUNT 32
#define XATTR_MAX_SIZE ((size_t)16384) /* Name and value, without "user." or "trusted.". */

struct xattr {
    struct bytes name, value;
};

struct xattrs {
    struct xattr items[XATTRS_MAX_COUNT]; /* In the order of a listing. */
    size_t count;
};

/* The names are in `arena`, and the values borrow from the view. */
void xattrs_get(struct sight sight, const struct inode *inode, struct arena *arena,
                struct xattrs *xattrs);

/* Is it one for the superuser alone? */
static inline bool xattr_is_trusted(struct bytes name)
{
    return bytes_start_with(name, bytes_of_string("trusted."));
}

/* NULL if there is none of that name. */
const struct xattr *xattrs_find(const struct xattrs *xattrs, struct bytes name);

/* The pen is a directory's own, or that of the directory that a file is in. */
void xattr_put(struct pen pen, uint64_t inode_id, struct xattr xattr);
void xattr_delete(struct pen pen, uint64_t inode_id, struct bytes name);
void xattrs_delete_all(struct pen pen, const struct inode *inode);

/* Gives snapshots their copies now, before a file moves to where they would not be made. */
void xattrs_save_all(struct pen pen, const struct inode *inode);

#endif
