#include "server/datanodes/orphans.h"

#include "server/namespace/apply_blocks.h"
#include "server/namespace/layout.h"

bool block_is_orphan(struct view view, const struct block *block)
{
    struct layout layout;
    struct inode inode;

    if (!block_is_open(block))
        return false;
    layout_of(inode_get_by_id(present(view), block->file_id, &inode) ? &inode : NULL, &layout);
    return !layout.is_writing || layout_last(&layout)->block_id != block->id;
}

void orphans_note(struct orphans *orphans, struct view view, const struct block *block)
{
    if (orphans->count < MAX_NOTED_ORPHANS && block_is_orphan(view, block))
        orphans->ids[orphans->count++] = block->id;
}

static void save(struct draft *draft, const struct block *block)
{
    Edit__Change change = EDIT__CHANGE__INIT;
    Edit__Block edit = block_as_edit(block);

    change.kind = EDIT__KIND__SET_BLOCK;
    change.block = &edit;
    draft_add(draft, &change);
}

void orphan_close(struct draft *draft, struct block orphan, uint64_t stamp, uint64_t length)
{
    orphan.state = BLOCK_COMPLETE;
    orphan.stamp = stamp;
    orphan.length = length;
    save(draft, &orphan);
}

/* No snapshot lists more of a block than its row has, so an empty one needs no DataNode. */
static void adopt(const struct datanodes *datanodes, struct draft *draft, struct block orphan)
{
    if (orphan.length == 0) {
        orphan_close(draft, orphan, orphan.stamp, 0);
    } else if (datanodes_recovery_is_due(datanodes, &orphan)) {
        block_begin_recovery(&draft->namespace->blocks, &orphan);
        save(draft, &orphan);
    }
}

void orphans_plan(struct orphans *orphans, const struct datanodes *datanodes, struct draft *draft)
{
    struct view tip = store_tip(draft->namespace->store);
    struct block block;

    for (size_t i = 0; i < orphans->count; i++)
        if (block_get(tip, orphans->ids[i], &block) && block_is_orphan(tip, &block))
            adopt(datanodes, draft, block);
    orphans->count = 0;
}
