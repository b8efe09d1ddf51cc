#include "server/namespace/apply_blocks.h"

#include "proto/message.h"
#include "server/namespace/holds.h"

static void note_issue(struct blocks *blocks, uint64_t *last, uint64_t issued)
{
    blocks->has_new_counters |= issued > *last;
    *last = MAX(*last, issued);
}

void block_begin_recovery(const struct blocks *blocks, struct block *block)
{
    block->state = BLOCK_RECOVERING;
    block->recovery_stamp = MAX(blocks->counters.last_stamp, block->stamp) + 1;
}

Edit__Block block_as_edit(const struct block *block)
{
    Edit__Block edit = EDIT__BLOCK__INIT;
    bool is_recovering = block->state == BLOCK_RECOVERING;

    edit.id = block->id;
    edit.stamp = block->stamp;
    edit.length = block->length;
    edit.state = block->state;
    edit.file_id = block->file_id;
    edit.replication = block->replication;
    edit.pipeline = block_is_open(block) ? block->pipeline : 0;
    edit.recovery_stamp = is_recovering ? block->recovery_stamp : 0;
    edit.source_id = is_recovering ? block->source_id : 0;
    return edit;
}

static void set_block(struct blocks *blocks, const Edit__Block *edit)
{
    struct block block = {.id = edit->id,
                          .stamp = edit->stamp,
                          .length = edit->length,
                          .state = (enum block_state)edit->state,
                          .file_id = edit->file_id,
                          .replication = edit->replication,
                          .pipeline = edit->pipeline,
                          .recovery_stamp = edit->recovery_stamp,
                          .source_id = edit->source_id};

    /* An imported block may have any id, which says nothing of what has been issued. */
    if (holds_set_block(blocks, block))
        note_issue(blocks, &blocks->counters.last_id, block.id);
    note_issue(blocks, &blocks->counters.last_stamp, MAX(block.stamp, block.recovery_stamp));
}

static void add_page(struct blocks *blocks, const Edit__Page *edit)
{
    struct block_page page = {.label = {edit->file_id, edit->replication},
                              .lender_id = edit->lender_id};

    (void)run_decode(from_pb(edit->run), &page.run);
    holds_add_page(blocks, edit->id, &page);
}

static void set_pool(struct store *store, const Edit__Pool *pool)
{
    pool_put(store, &(struct pool){pool->namespace_id, pool->created_ms, from_pb(pool->cluster_id),
                                   from_pb(pool->id)});
}

void apply_blocks(struct blocks *blocks, const Edit__Change *change)
{
    if (change->kind == EDIT__KIND__SET_POOL)
        set_pool(blocks->store, change->pool);
    else if (change->kind == EDIT__KIND__SET_BLOCK)
        set_block(blocks, change->block);
    else if (change->kind == EDIT__KIND__ADD_PAGE)
        add_page(blocks, change->page);
    else if (change->kind == EDIT__KIND__ISSUE_STAMP)
        note_issue(blocks, &blocks->counters.last_stamp, change->block->stamp);
    else
        holds_sweep(blocks, change->reclaim->id, change->reclaim->count);
}
