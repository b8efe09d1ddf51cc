/* The one spelling of an inode in JSON. */
#ifndef TOOLS_CAIRN_FORMATS_INODE_JSON_H
#define TOOLS_CAIRN_FORMATS_INODE_JSON_H

#include "base/buffer.h"
#include "cairn.h"

/* "file", "directory" or "symlink", in other output too. */
const char *inode_type_name(enum cairn_inode_type type);

/* Appends an object. The log does not count a directory's children, so a change leaves them out. */
void inode_json(struct buffer *out, const char *path, const struct cairn_inode *inode,
                bool with_children);

#endif
