/* A transaction's step as a JSON object: {"op": "mkdir", "path": "/a", "parents": true}. */
#ifndef TOOLS_CAIRN_FS_STEP_JSON_H
#define TOOLS_CAIRN_FS_STEP_JSON_H

#include "base/arena.h"
#include "cairn.h"

/* What `step` points to is in `arena`. `mask` is the umask of a new inode that is given no mode.
 * Fails with CAIRN_INVALID_ARGUMENT. */
int step_parse(struct bytes text, uint32_t mask, struct cairn_step *step, struct arena *arena,
               struct cairn_error *err);

#endif
