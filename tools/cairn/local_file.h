/* Small files on this host. */
#ifndef TOOLS_CAIRN_LOCAL_FILE_H
#define TOOLS_CAIRN_LOCAL_FILE_H

#include <sys/types.h>

#include "base/bytes.h"
#include "base/error.h"

#define PUBLIC_FILE 0644
#define PRIVATE_FILE 0600

/* Makes each directory that `path` names before its last slash. */
int local_make_parents(const char *path, struct cairn_error *err);

/* Replaces the file. Whoever reads it, even after a crash, finds all of `text` or none of it. */
int local_write_file(const char *path, const char *text, struct cairn_error *err);
int local_write_bytes(const char *path, struct bytes bytes, mode_t mode, struct cairn_error *err);

/* The same, with `lines` after what the file holds, if it is there. */
int local_append_lines(const char *path, const char *lines, struct cairn_error *err);

#endif
