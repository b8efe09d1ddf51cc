#ifndef SERVER_NAMESPACE_APPLY_BLOCKS_H
#define SERVER_NAMESPACE_APPLY_BLOCKS_H

#include "edit.pb-c.h"
#include "server/namespace/blocks.h"

/* Applies a change of a kind from SET_POOL to SWEEP_PAGES. */
void apply_blocks(struct blocks *blocks, const Edit__Change *change);

/* For planning: the SET_BLOCK that leaves this row, and the row for a new attempt at recovery. */
Edit__Block block_as_edit(const struct block *block);
void block_begin_recovery(const struct blocks *blocks, struct block *block);

#endif
