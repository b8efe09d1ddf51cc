/* What keeps blocks and pages (layout.h) in the namespace.
 *
 * Each counts the rows that name it: entries, whether live, in a deleted tree or copied for a
 * snapshot; pages; and blocks that are being copied from it. A block goes with its last hold. A
 * page is then queued in TABLE_LOOSE_PAGES, so letting go of a file of any size takes a few rows.
 *
 * A label (the file and its replication) passes down the pages through the same queue.
 *
 * A concat copies its sources' pages. Each copy holds the original, its lender, in place of the
 * blocks, and is queued to take hold of those later. */
#ifndef SERVER_NAMESPACE_HOLDS_H
#define SERVER_NAMESPACE_HOLDS_H

#include "server/namespace/blocks.h"
#include "server/namespace/layout.h"

/* An entry has been written or removed. Either inode may be NULL. If `is_copied`, a snapshot has
 * kept the old entry, and with it its holds. Returns about how many rows it wrote. */
size_t holds_pass(struct blocks *blocks, const struct inode *before, const struct inode *after,
                  bool is_copied);

/* Makes or changes a block, whatever `holds` says, and returns whether it is new. Something must
 * hold a new one, and a new page, by the end of the edit. */
bool holds_set_block(struct blocks *blocks, struct block block);
void holds_add_page(struct blocks *blocks, uint64_t id, const struct block_page *page);

/* Frees or labels the queued pages from `id` on, for about `count` rows. */
void holds_sweep(struct blocks *blocks, uint64_t id, size_t count);

#endif
