#include "server/namespace/holds.h"

#include "server/namespace/tables.h"

static bool get_held(struct blocks *blocks, uint64_t id, struct block *block)
{
    return block_get_listed(store_tip(blocks->store), id, block);
}

/* 0 if it is a copy of none. */
static uint64_t original_of(const struct block *block)
{
    return block->source_id != block->id ? block->source_id : 0;
}

static void release_block(struct blocks *blocks, uint64_t id)
{
    for (struct block old; id != 0 && get_held(blocks, id, &old); id = original_of(&old)) {
        struct block block = old;
        if (--block.holds > 0) {
            blocks_put(blocks, &old, &block);
            return;
        }
        blocks_remove(blocks, &old);
    }
}

static void claim_block(struct blocks *blocks, uint64_t id, struct label label, bool holds)
{
    struct block old;

    if (!get_held(blocks, id, &old))
        return;
    struct block block = old;
    block.holds += holds;
    /* An open block leads to the file that is writing it, whatever others list it. */
    if (!block_is_open(&block) || block.file_id == label.file_id) {
        block.file_id = label.file_id;
        block.replication = label.replication;
    }
    blocks_put(blocks, &old, &block);
}

bool holds_set_block(struct blocks *blocks, struct block block)
{
    struct block old = {0};
    bool exists = block_get(store_tip(blocks->store), block.id, &old);

    block.holds = old.holds;
    blocks_put(blocks, exists ? &old : NULL, &block);
    if (original_of(&block) != 0)
        claim_block(blocks, block.source_id, (struct label){block.file_id, block.replication},
                    true);
    release_block(blocks, original_of(&old));
    return !exists;
}

static bool labels_match(struct label a, struct label b)
{
    return a.file_id == b.file_id && a.replication == b.replication;
}

static void put_page(struct blocks *blocks, uint64_t id, const struct block_page *page, bool queues)
{
    uint8_t value[PAGE_VALUE_MAX_SIZE];
    struct key key;

    store_put(blocks->store, TABLE_BLOCK_PAGES, id_key(&key, id), block_page_encode(value, page));
    if (queues)
        store_put(blocks->store, TABLE_LOOSE_PAGES, id_key(&key, id), bytes_of(NULL, 0));
}

/* These two return whether they have queued the page. */

static bool release_page(struct blocks *blocks, uint64_t id)
{
    struct block_page page;

    if (id == 0 || !block_page_get(store_tip(blocks->store), id, &page))
        return false;
    page.holds--;
    put_page(blocks, id, &page, page.holds == 0);
    return page.holds == 0;
}

static bool claim_page(struct blocks *blocks, uint64_t id, struct label label, bool holds)
{
    struct block_page page;

    if (id == 0 || !block_page_get(store_tip(blocks->store), id, &page))
        return false;
    bool queues = !labels_match(label, page.label);
    page.holds += holds;
    page.label = label;
    put_page(blocks, id, &page, queues);
    return queues;
}

/* Both are for a run's blocks from `first` on, and return how many those are. */

static size_t claim_blocks(struct blocks *blocks, const struct block_run *run, size_t first,
                           struct label label, bool holds)
{
    for (size_t i = first; i < run->count; i++)
        claim_block(blocks, run->extents[i].block_id, label, holds);
    return run->count - first;
}

static size_t release_blocks(struct blocks *blocks, const struct block_run *run, size_t first)
{
    for (size_t i = first; i < run->count; i++)
        release_block(blocks, run->extents[i].block_id);
    return run->count - first;
}

static void borrow_page(struct blocks *blocks, uint64_t id)
{
    struct block_page lender;

    if (!block_page_get(store_tip(blocks->store), id, &lender))
        return;
    lender.holds++;
    put_page(blocks, id, &lender, false);
}

void holds_add_page(struct blocks *blocks, uint64_t id, const struct block_page *page)
{
    if (id <= blocks->counters.last_page_id) {
        view_report_damage(store_tip(blocks->store), "a page's id has been used before");
        return;
    }
    blocks->counters.last_page_id = id;
    blocks->has_new_counters = true;
    put_page(blocks, id, page, page->lender_id != 0);
    if (page->lender_id != 0)
        borrow_page(blocks, page->lender_id);
    else
        claim_blocks(blocks, &page->run, 0, page->label, true);
    claim_page(blocks, page->run.previous_page_id, page->label, true);
}

static size_t count_shared(const struct block_run *a, const struct block_run *b)
{
    size_t count = 0;

    while (count < MIN(a->count, b->count) &&
           a->extents[count].block_id == b->extents[count].block_id)
        count++;
    return count;
}

size_t holds_pass(struct blocks *blocks, const struct inode *before, const struct inode *after,
                  bool is_copied)
{
    struct layout old;
    struct layout new;

    if ((before == NULL || !inode_has_blocks(before)) &&
        (after == NULL || !inode_has_blocks(after)))
        return 0;
    layout_of(is_copied ? NULL : before, &old);
    layout_of(after, &new);
    struct label label = {after != NULL ? after->id : 0, new.replication};
    /* What both have just stays held, unless it needs another label. */
    bool keeps_label = old.replication == new.replication;
    bool keeps_page = keeps_label && old.tail.previous_page_id == new.tail.previous_page_id;
    size_t shared = keeps_label ? count_shared(&old.tail, &new.tail) : 0;

    size_t rows = claim_blocks(blocks, &new.tail, shared, label, true);
    if (!keeps_page) {
        claim_page(blocks, new.tail.previous_page_id, label, true);
        release_page(blocks, old.tail.previous_page_id);
    }
    return rows + release_blocks(blocks, &old.tail, shared);
}

/* The file may have changed again, or gone, while its label was on the way down. */
static bool refresh(struct view tip, struct label *label)
{
    struct layout layout;
    struct inode inode;

    if (!inode_get_by_id(present(tip), label->file_id, &inode) || !inode_has_blocks(&inode))
        return false;
    layout_of(&inode, &layout);
    label->replication = layout.replication;
    return true;
}

/* It leaves their labels, since the page's may be out of date. */
static void repay_lender(struct blocks *blocks, uint64_t id, struct block_page *page)
{
    struct block block;

    for (size_t i = 0; i < page->run.count; i++)
        if (get_held(blocks, page->run.extents[i].block_id, &block))
            claim_block(blocks, block.id, (struct label){block.file_id, block.replication}, true);
    release_page(blocks, page->lender_id);
    page->lender_id = 0;
    put_page(blocks, id, page, false);
}

/* Returns the page before it, if that is queued in its turn; else 0. */
static uint64_t sweep_page(struct blocks *blocks, uint64_t id)
{
    struct block_page page;
    struct key key;

    store_delete(blocks->store, TABLE_LOOSE_PAGES, id_key(&key, id));
    if (!block_page_get(store_tip(blocks->store), id, &page))
        return 0;
    if (page.lender_id != 0)
        repay_lender(blocks, id, &page);
    uint64_t previous_id = page.run.previous_page_id;
    if (page.holds > 0) {
        if (!refresh(store_tip(blocks->store), &page.label))
            return 0;
        put_page(blocks, id, &page, false);
        claim_blocks(blocks, &page.run, 0, page.label, false);
        return claim_page(blocks, previous_id, page.label, false) ? previous_id : 0;
    }
    release_blocks(blocks, &page.run, 0);
    store_delete(blocks->store, TABLE_BLOCK_PAGES, id_key(&key, id));
    return release_page(blocks, previous_id) ? previous_id : 0;
}

void holds_sweep(struct blocks *blocks, uint64_t id, size_t count)
{
    for (; count > 0 && find_id(store_tip(blocks->store), TABLE_LOOSE_PAGES, &id, NULL); id++)
        for (uint64_t next_id = id; count > 0 && next_id != 0; count -= MIN(count, PAGE_BLOCKS))
            next_id = sweep_page(blocks, next_id);
}
