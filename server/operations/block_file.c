#include "server/operations/block_file.h"

#include <inttypes.h>

#include "proto/message.h"
#include "server/datanodes/datanodes.h"
#include "server/namespace/apply_blocks.h"
#include "server/operations/describe.h"
#include "server/operations/plan.h"

void block_file_open(struct block_file *file, struct call *call, const struct walk *walk)
{
    *file = (struct block_file){.call = call, .walk = *walk, .inode = walk_last(walk)->inode};
    layout_of(&file->inode, &file->layout);
}

bool block_file_get(const struct block_file *file, size_t back, struct block *block)
{
    const struct block_run *run = &file->layout.tail;
    struct block_page page;

    if (back >= run->count && run->previous_page_id != 0) {
        back -= run->count;
        (void)block_page_get(file->call->view, run->previous_page_id, &page);
        run = &page.run;
    }
    *block = (struct block){0};
    return back < run->count &&
           block_get_listed(file->call->view, run->extents[run->count - 1 - back].block_id, block);
}

void block_file_set(struct block_file *file, const struct block *block)
{
    Edit__Block *edit = file->block_count > 0 ? file->blocks[file->block_count - 1] : NULL;

    if (edit == NULL || edit->id != block->id)
        edit = call_append(file->call, &edit__block__descriptor, (void *)&file->blocks,
                           &file->block_count);
    *edit = block_as_edit(block);
    edit->file_id = file->inode.id;
    edit->replication = file->layout.replication;
}

uint64_t block_file_next_stamp(const struct block_file *file)
{
    return file->call->namespace->blocks.counters.last_stamp + 1;
}

struct block block_file_new_block(const struct block_file *file)
{
    uint64_t id = file->call->namespace->blocks.counters.last_id + 1;
    struct block taken;

    while (block_get(file->call->view, id, &taken)) /* HDFS once chose ids at random. */
        id++;
    return (struct block){.id = id,
                          .stamp = block_file_next_stamp(file),
                          .state = BLOCK_WRITING,
                          .file_id = file->inode.id,
                          .replication = file->layout.replication};
}

static void seal_tail(struct block_file *file, uint64_t lender_id)
{
    struct call *call = file->call;
    struct block_run *tail = &file->layout.tail;
    Edit__Page *page =
        call_append(call, &edit__page__descriptor, (void *)&file->pages, &file->page_count);
    uint8_t space[RUN_MAX_SIZE];

    page->id = call->namespace->blocks.counters.last_page_id + file->page_count;
    page->file_id = file->inode.id;
    page->replication = file->layout.replication;
    page->lender_id = lender_id;
    page->run = to_pb(arena_copy(call->arena, run_encode(space, tail)));
    tail->previous_page_id = page->id;
    tail->count = 0;
}

void block_file_push(struct block_file *file, struct extent extent)
{
    struct block_run *tail = &file->layout.tail;

    if (tail->count == PAGE_BLOCKS)
        seal_tail(file, 0);
    tail->extents[tail->count++] = extent;
    file->layout.block_count++;
    file->inode.length += extent.length;
}

static void push_run(struct block_file *file, const struct block_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        block_file_push(file, run->extents[i]);
}

struct lender {
    uint64_t id;
    struct block_page page;
    const struct lender *next;
};

void block_file_join(struct block_file *file, const struct layout *source)
{
    const struct lender *first = NULL;

    for (uint64_t id = source->tail.previous_page_id; id != 0;
         id = first->page.run.previous_page_id) {
        struct lender *lender = ARENA_NEW(file->call->arena, struct lender);

        if (!block_page_get(file->call->view, id, &lender->page))
            return;
        lender->id = id;
        lender->next = first;
        first = lender;
    }
    if (first != NULL && file->layout.tail.count > 0)
        seal_tail(file, 0);
    for (const struct lender *lender = first; lender != NULL; lender = lender->next) {
        push_run(file, &lender->page.run);
        seal_tail(file, lender->id);
    }
    push_run(file, &source->tail);
}

void block_file_resize(struct block_file *file, struct block *last, uint64_t length)
{
    struct extent *extent = layout_last(&file->layout);

    file->inode.length += length - extent->length;
    extent->length = last->length = length;
}

bool block_file_pop(struct block_file *file)
{
    file->inode.length -= layout_last(&file->layout)->length;
    return layout_pop(file->call->view, &file->layout);
}

bool block_file_settle(struct block_file *file, struct block *block)
{
    if (block->state != BLOCK_COMMITTED)
        return true;
    if (datanodes_count_finalized(file->call->datanodes, block->id, block->stamp, block->length) ==
        0)
        return false;
    block->state = BLOCK_COMPLETE;
    block_file_set(file, block);
    return true;
}

struct effect block_file_effect(struct block_file *file)
{
    file->inode.layout = layout_keep(&file->layout, file->call->arena);
    return effect_of_update(&walk_last(&file->walk)->inode, &file->inode);
}

int block_file_save(struct block_file *file)
{
    struct draft *draft = file->call->draft;
    struct inode *saved = &file->walk.steps[file->walk.count - 1].inode;
    struct effect effect = block_file_effect(file);

    if (!file->ignores_quotas)
        TRY(plan_check_quotas(file->call, &file->walk, 0, file->walk.count - 1, effect));
    for (size_t i = 0; i < file->block_count; i++) {
        Edit__Change change = EDIT__CHANGE__INIT;
        change.kind = EDIT__KIND__SET_BLOCK;
        change.block = file->blocks[i];
        draft_add(draft, &change);
    }
    for (size_t i = 0; i < file->page_count; i++) {
        Edit__Change change = EDIT__CHANGE__INIT;
        change.kind = EDIT__KIND__ADD_PAGE;
        change.page = file->pages[i];
        draft_add(draft, &change);
    }
    file->block_count = file->page_count = 0;
    if (!inodes_match(saved, &file->inode) || file->is_closing)
        plan_update_last(file->call, &file->walk, &file->inode, NULL, NULL);
    *saved = file->inode;
    file->is_closing = false;
    return 0;
}

int replication_check(uint32_t replication, struct cairn_error *err)
{
    if (replication < 1 || replication > MAX_REPLICATION)
        return error_set(err, CAIRN_LIMIT_EXCEEDED,
                         "a replication of %" PRIu32 " is not between 1 and %u", replication,
                         MAX_REPLICATION);
    return 0;
}

int layout_plan(struct call *call, const Pb__Layout *wanted, struct inode *inode)
{
    uint64_t min_size = MAX(call->config->hadoop.min_block_bytes, 1U);
    struct layout layout = {.replication = wanted->replication, .block_size = wanted->block_size};

    if (layout.block_size < min_size || layout.block_size > MAX_BLOCK_SIZE)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "a block size of %" PRIu64 " is not between min_block_size, which is "
                         "%" PRIu64 ", and 1 TiB",
                         layout.block_size, min_size);
    TRY(replication_check(layout.replication, call->err));
    if (inode->length > 0 || inode->data.size > 0)
        return error_set(call->err, CAIRN_WRONG_STATE,
                         "a file whose bytes are kept elsewhere cannot have blocks too");
    inode->layout = layout_keep(&layout, call->arena);
    return 0;
}
