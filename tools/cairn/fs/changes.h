/* Makes a change to each operand and, with -R, to all that is below, without waiting for each
 * answer. A directory is changed before its entries, as by coreutils. */
#ifndef TOOLS_CAIRN_FS_CHANGES_H
#define TOOLS_CAIRN_FS_CHANGES_H

#include "tools/cairn/fs/walk.h"

struct changes;

/* Either leaves the inode alone, or starts one asynchronous write with a context from changes_begin
 * and with changes_end as its callback. */
typedef void change_fn(struct changes *changes, const struct visit *visit, const void *context);

/* Goes on past refusals, and returns the exit status. */
int changes_run(struct invocation *invocation, change_fn *change, const void *context);

struct cairn *changes_client(const struct changes *changes);
void *changes_begin(struct changes *changes, const char *path);
cairn_written_fn changes_end;

#endif
