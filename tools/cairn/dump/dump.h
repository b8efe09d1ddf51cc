/* The parts of `cairn admin dump`. Each prints all that it can before it fails on damage. */
#ifndef TOOLS_CAIRN_DUMP_DUMP_H
#define TOOLS_CAIRN_DUMP_DUMP_H

#include "base/error.h"
#include "server/namespace/access.h"
#include "server/namespace/xattrs.h"
#include "tools/cairn/dump/records.h"

/* Each names the columns, and begins the records. */
int dump_image(const char *path, struct records *records, struct cairn_error *err);
int dump_segment(const char *path, struct records *records, struct cairn_error *err);

/* The columns that both have, from `first` on. */
#define INODE_COLUMN_NAMES                                                                      \
    "type", "id", "mode", "owner", "group", "acl", "mtime_ms", "atime_ms", "length", "content", \
        "target", "replication", "block_size", "blocks"
#define INODE_COLUMN_COUNT 14

/* `access` is NULL if it is not known, and so is a directory's mtime if that is 0. */
void dump_inode(struct records *records, size_t first, const struct inode *inode,
                const struct access *access);

json_t *dump_xattr(struct xattr xattr);

/* Fails once there is no point in printing more. */
int dump_end_row(struct records *records, struct cairn_error *err);

#endif
