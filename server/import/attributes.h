/* Owners, modes, ACLs and extended attributes, between Cairn's form and an image's. That names each
 * string by its number (strings_table.h), in bit fields, from the lowest bit:
 *
 *   a permission      mode 16, group 24, owner 24
 *   an ACL's entry    rwx 3, type 2, is default 1, name 24
 *   an xattr's name   unused 5, its namespace's third bit 1, name 24, its namespace 2 */
#ifndef SERVER_IMPORT_ATTRIBUTES_H
#define SERVER_IMPORT_ATTRIBUTES_H

#include "server/import/obstacles.h"
#include "server/import/strings_table.h"
#include "server/namespace/access.h"
#include "server/namespace/xattrs.h"

#define HDFS_MODE_BITS 01777U

/* What every type of inode has. The two pointers may be NULL. */
struct attributes {
    uint64_t permission;
    Fsimage__Acl *acl;
    Fsimage__Xattrs *xattrs;
};

/* Set the first four, and the rest to zeros. */
struct attribute_reader {
    const struct fsimage *image;
    const struct strings *strings;
    struct pen pen;
    struct obstacles *obstacles;

    struct known_access *by_form, *by_id;
    struct buffer form;
    struct arena arena;
};

/* Writes the rows that the attributes need, and sets the inode's `access_id` and `xattrs_txid`. */
int attributes_import(struct attribute_reader *reader, const struct attributes *given,
                      uint64_t txid, struct inode *inode, struct cairn_error *err);
void attribute_reader_free(struct attribute_reader *reader);

/* The result is in `arena`, and borrows the values. */
struct attributes attributes_export(const struct access *access, const struct xattrs *xattrs,
                                    struct strings *strings, struct arena *arena);

#endif
