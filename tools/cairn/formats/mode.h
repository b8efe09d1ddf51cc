/* Permission bits as chmod reads them and ls shows them. */
#ifndef TOOLS_CAIRN_FORMATS_MODE_H
#define TOOLS_CAIRN_FORMATS_MODE_H

#include "cairn.h"

/* Changes `*mode` as `change` says: "750", or clauses such as "u+x,go=r". A clause that names
 * nobody leaves out the bits of `mask`. Returns false if `change` is malformed. */
bool mode_apply(const char *change, bool is_directory, uint32_t mask, uint32_t *mode);

bool mode_is_octal(const char *change);

struct mode_text {
    char text[sizeof "drwxr-xr-x"];
};

struct mode_text mode_format(enum cairn_inode_type type, uint32_t mode);
struct mode_text mode_format_octal(uint32_t mode); /* "0755" */

#endif
