/* Opening a file's blocks for a writer. */
#ifndef SERVER_OPERATIONS_PIPELINES_H
#define SERVER_OPERATIONS_PIPELINES_H

#include "server/operations/block_file.h"

/* The DataNodes that one writer sends to. Any further replicas are copied afterwards. */
#define MAX_PIPELINE ((size_t)32)

/* Has the caller try again while a node that has just started knows too few of a block's replicas.
 */
int pipelines_await_holders(const struct block_file *file, const struct block *block);

/* Saves a closed file for an append, and sets `*last` as AppendRequest describes. */
int pipelines_reopen(struct block_file *file, bool wants_new_block, Pb__LocatedBlock **last);

#endif
