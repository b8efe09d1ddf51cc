/* How a file's bytes lie in blocks.
 *
 * Its entry lists the last few, and names a page with up to PAGE_BLOCKS before those; each page
 * names the one before it. A page's list never changes. So the entry alone says what the file
 * holds: a snapshot that has a copy of it sees the file as it was, and no edit has to carry a long
 * list.
 *
 * A run is the previous page's id, a count, and for each block its id less the one before and its
 * length less the one before. A layout is the replication, the block size, twice the count of all
 * blocks plus `is_writing`, if so `uncut`, and a run. A page's row is its holds, its label and its
 * lender (holds.h), and a run. */
#ifndef SERVER_NAMESPACE_LAYOUT_H
#define SERVER_NAMESPACE_LAYOUT_H

#include "base/arena.h"
#include "server/namespace/inode.h"

#define PAGE_BLOCKS ((size_t)32)
#define MAX_REPLICATION 512U
#define MAX_BLOCK_SIZE ((uint64_t)1 << 40)

#define RUN_MAX_SIZE ((2 + 2 * PAGE_BLOCKS) * VARINT_MAX_SIZE)
#define LAYOUT_MAX_SIZE (4 * VARINT_MAX_SIZE + RUN_MAX_SIZE)
#define PAGE_VALUE_MAX_SIZE (4 * VARINT_MAX_SIZE + RUN_MAX_SIZE)

/* The start of a block, as part of a file. The block is longer if another file, or this one since a
 * snapshot, has added to it. */
struct extent {
    uint64_t block_id, length;
};

struct block_run {
    uint64_t previous_page_id; /* 0 at the file's start. */
    size_t count;
    struct extent extents[PAGE_BLOCKS];
};

struct layout {
    uint32_t replication;
    uint64_t block_size;
    uint64_t block_count;
    bool is_writing;       /* Its last block is being written or recovered, for this file. */
    uint64_t uncut;        /* Meanwhile: what a truncation has yet to take off that block. */
    struct block_run tail; /* Empty only if the file has no block. */
};

/* Whose a block is. */
struct label {
    uint64_t file_id;
    uint32_t replication;
};

struct block_page {
    uint64_t holds;
    struct label label;
    struct block_run run;
    uint64_t lender_id; /* 0 once it holds its blocks itself. */
};

static inline bool inode_has_blocks(const struct inode *inode)
{
    return inode->layout.size > 0;
}

/* These return false for what is malformed or beyond the limits. */
bool run_decode(struct bytes encoded, struct block_run *run);
bool layout_decode(struct bytes encoded, struct layout *layout);

struct bytes run_encode(uint8_t space[RUN_MAX_SIZE], const struct block_run *run);
struct bytes layout_encode(uint8_t space[LAYOUT_MAX_SIZE], const struct layout *layout);

struct bytes layout_keep(const struct layout *layout, struct arena *arena);

/* All zeros for an inode that has none. */
void layout_of(const struct inode *inode, struct layout *layout);

/* The same, but it leaves `tail` unset, and so is quicker. */
void layout_head_of(const struct inode *inode, struct layout *layout);

/* NULL if the file has no block. */
static inline struct extent *layout_last(struct layout *layout)
{
    return layout->tail.count > 0 ? &layout->tail.extents[layout->tail.count - 1] : NULL;
}

/* Drops the last block. Returns true if that uncovers a page which something else may hold too. */
bool layout_pop(struct view view, struct layout *layout);

/* Makes it that of a closed file, with the bytes that were known. */
void layout_freeze(struct view view, struct layout *layout);

/* How much more than its length a file takes up: the other replicas, and the rest of a block that
 * is being written. */
uint64_t layout_overhead(const struct inode *inode);

/* Reports damage, and leaves the page empty, if it is missing. */
bool block_page_get(struct view view, uint64_t id, struct block_page *page);

/* The value of its row in TABLE_BLOCK_PAGES, whose key is id_key's. */
struct bytes block_page_encode(uint8_t space[PAGE_VALUE_MAX_SIZE], const struct block_page *page);

struct extents {
    struct extent *items;
    size_t count;
    uint64_t offset; /* Of the first, in the file. */
};

/* A file's blocks from the one that has the byte `from` to the last that starts below `to`. An
 * empty block counts as having the byte where it starts. The inode may be from any sight of this
 * view. It reads a row for each PAGE_BLOCKS from `from` to the file's end. */
struct extents layout_read(struct view view, const struct inode *inode, uint64_t from, uint64_t to,
                           struct arena *arena);

#endif
