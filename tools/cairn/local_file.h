/* Small files on this host. */
#ifndef TOOLS_CAIRN_LOCAL_FILE_H
#define TOOLS_CAIRN_LOCAL_FILE_H

#include "base/error.h"

/* Makes each directory that `path` names before its last slash. */
int local_make_parents(const char *path, struct cairn_error *err);

/* Replaces the file. Whoever reads it, even after a crash, finds all of `text` or none of it. */
int local_write_file(const char *path, const char *text, struct cairn_error *err);

#endif
