#ifndef SERVER_IO_GROUPS_H
#define SERVER_IO_GROUPS_H

#include "base/buffer.h"
#include "base/error.h"

/* Appends the name of each group that this host puts `user` in, with its NUL. A user that it does
 * not know is in none. This may wait for a directory service. */
int system_groups(const char *user, struct buffer *groups, struct cairn_error *err);

#endif
