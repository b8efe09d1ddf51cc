#include "server/namespace/layout.h"

#include "server/namespace/tables.h"

bool run_decode(struct bytes encoded, struct block_run *run)
{
    struct reader reader = reader_of(encoded);
    struct extent last = {0};

    run->previous_page_id = take_varint(&reader);
    uint64_t count = take_varint(&reader);
    for (run->count = 0; run->count < MIN(count, PAGE_BLOCKS); run->count++) {
        last.block_id = take_difference(&reader, last.block_id);
        last.length = take_difference(&reader, last.length);
        reader.failed |= last.length > MAX_BLOCK_SIZE;
        run->extents[run->count] = last;
    }
    return !reader.failed && reader.rest.size == 0 && count <= PAGE_BLOCKS;
}

static uint8_t *put_run(uint8_t *to, const struct block_run *run)
{
    struct extent last = {0};

    to = put_varint(put_varint(to, run->previous_page_id), run->count);
    for (size_t i = 0; i < run->count; last = run->extents[i++]) {
        to = put_difference(to, run->extents[i].block_id, last.block_id);
        to = put_difference(to, run->extents[i].length, last.length);
    }
    return to;
}

struct bytes run_encode(uint8_t space[RUN_MAX_SIZE], const struct block_run *run)
{
    return bytes_of(space, (size_t)(put_run(space, run) - space));
}

/* Returns the rest, or nothing if the head is beyond the limits. */
static struct bytes take_head(struct bytes encoded, struct layout *layout)
{
    struct reader reader = reader_of(encoded);
    uint64_t replication = take_varint(&reader);

    layout->replication = (uint32_t)replication;
    layout->block_size = take_varint(&reader);
    uint64_t count = take_varint(&reader);
    layout->block_count = count >> 1;
    layout->is_writing = count & 1;
    layout->uncut = layout->is_writing ? take_varint(&reader) : 0;
    return replication >= 1 && replication <= MAX_REPLICATION &&
                   layout->block_size <= MAX_BLOCK_SIZE
               ? reader.rest
               : bytes_of(NULL, 0);
}

bool layout_decode(struct bytes encoded, struct layout *layout)
{
    const struct block_run *tail = &layout->tail;

    return run_decode(take_head(encoded, layout), &layout->tail) &&
           (tail->count > 0 ||
            (layout->block_count == 0 && !layout->is_writing && tail->previous_page_id == 0)) &&
           layout->block_count >= tail->count;
}

void layout_head_of(const struct inode *inode, struct layout *layout)
{
    (void)take_head(inode->layout, layout);
}

struct bytes layout_encode(uint8_t space[LAYOUT_MAX_SIZE], const struct layout *layout)
{
    uint8_t *end = put_varint(put_varint(space, layout->replication), layout->block_size);

    end = put_varint(end, layout->block_count << 1 | layout->is_writing);
    if (layout->is_writing)
        end = put_varint(end, layout->uncut);
    return bytes_of(space, (size_t)(put_run(end, &layout->tail) - space));
}

struct bytes layout_keep(const struct layout *layout, struct arena *arena)
{
    uint8_t space[LAYOUT_MAX_SIZE];

    return arena_copy(arena, layout_encode(space, layout));
}

void layout_of(const struct inode *inode, struct layout *layout)
{
    if (inode != NULL && inode_has_blocks(inode) && layout_decode(inode->layout, layout))
        return;
    memset(layout, 0, offsetof(struct layout, tail.extents));
}

bool layout_pop(struct view view, struct layout *layout)
{
    struct block_page page;

    CHECK(layout->tail.count > 0);
    layout->is_writing = false;
    layout->block_count--;
    if (--layout->tail.count > 0 || layout->tail.previous_page_id == 0)
        return false;
    (void)block_page_get(view, layout->tail.previous_page_id, &page);
    layout->tail = page.run;
    return page.holds > 1 || page.lender_id != 0;
}

void layout_freeze(struct view view, struct layout *layout)
{
    if (layout->is_writing && layout_last(layout)->length == 0)
        (void)layout_pop(view, layout);
    layout->is_writing = false;
}

uint64_t layout_overhead(const struct inode *inode)
{
    struct layout layout;
    uint64_t reserved = 0;

    layout_of(inode, &layout);
    if (layout.block_count == 0)
        return 0;
    if (layout.is_writing)
        reserved = layout.block_size - MIN(layout_last(&layout)->length, layout.block_size);
    return (inode->length + reserved) * layout.replication - inode->length;
}

bool block_page_get(struct view view, uint64_t id, struct block_page *page)
{
    struct key key;
    struct row row;

    if (!view_get(view, TABLE_BLOCK_PAGES, id_key(&key, id), &row))
        row = (struct row){0};
    struct reader reader = reader_of(row.value);
    page->holds = take_varint(&reader);
    page->label.file_id = take_varint(&reader);
    page->label.replication = (uint32_t)take_varint(&reader);
    page->lender_id = take_varint(&reader);
    if (run_decode(reader.rest, &page->run) &&
        MAX(page->run.previous_page_id, page->lender_id) < id)
        return true;
    view_report_damage(view, "a page of a file's blocks is missing, or cannot be read");
    *page = (struct block_page){0};
    return false;
}

struct bytes block_page_encode(uint8_t space[PAGE_VALUE_MAX_SIZE], const struct block_page *page)
{
    uint8_t *end = put_varint(put_varint(space, page->holds), page->label.file_id);

    end = put_varint(put_varint(end, page->label.replication), page->lender_id);
    return bytes_of(space, (size_t)(put_run(end, &page->run) - space));
}

/* What has been found is kept at the end of an array, which grows toward its start. */
static void prepend(struct extents *found, size_t *room, struct extent extent, struct arena *arena)
{
    if (*room == 0) {
        *room = found->count + 1;
        struct extent *items = arena_alloc(arena, (*room + found->count) * sizeof *items);
        bytes_copy(items + *room, bytes_of(found->items, found->count * sizeof *items));
        found->items = items + *room;
    }
    --*room;
    *--found->items = extent;
    found->count++;
}

struct extents layout_read(struct view view, const struct inode *inode, uint64_t from, uint64_t to,
                           struct arena *arena)
{
    struct extents found = {0};
    struct block_page page;
    struct layout layout;
    uint64_t start = inode->length;
    size_t room = 0;

    layout_of(inode, &layout);
    for (const struct block_run *run = &layout.tail;; run = &page.run) {
        for (size_t i = run->count; i-- > 0;) {
            struct extent extent = run->extents[i];
            start -= extent.length;
            if (start + MAX(extent.length, 1U) <= from)
                return found;
            if (start < to) {
                prepend(&found, &room, extent, arena);
                found.offset = start;
            }
        }
        if (run->previous_page_id == 0 || !block_page_get(view, run->previous_page_id, &page))
            return found;
    }
}
