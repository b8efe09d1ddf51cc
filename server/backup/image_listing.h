/* The live inodes of an image, with their paths. Snapshots and deleted trees are left out. */
#ifndef SERVER_BACKUP_IMAGE_LISTING_H
#define SERVER_BACKUP_IMAGE_LISTING_H

#include "server/backup/workbench.h"
#include "server/namespace/access.h"
#include "server/namespace/directories.h"
#include "server/namespace/xattrs.h"

/* All of it lasts for the call. */
struct listed_inode {
    struct view view;
    struct bytes path;
    struct place place;
    struct inode inode;
    const struct access *access;       /* These two are NULL if damage has taken the row, */
    const struct directory *directory; /* and this one for all but a directory. */
    const struct xattrs *xattrs;
};

typedef int listed_inode_fn(void *context, const struct listed_inode *listed,
                            struct cairn_error *err);

/* A directory's entries come together. Fails on damage only after visiting all that can be read.
 * Paths are looked up in a temporary store under `scratch`, so memory stays bounded. */
int image_list(const char *path, const char *scratch, void *context, listed_inode_fn *visit,
               struct cairn_error *err);

/* The same, for a store that is open. */
int workbench_list(struct workbench *bench, void *context, listed_inode_fn *visit,
                   struct cairn_error *err);

#endif
