/* A file with blocks, as a plan changes it. Nothing reaches the draft until it is saved, so a plan
 * may refuse at any point before that. */
#ifndef SERVER_OPERATIONS_BLOCK_FILE_H
#define SERVER_OPERATIONS_BLOCK_FILE_H

#include "server/namespace/layout.h"
#include "server/operations/call.h"

#define MAX_FILE_BLOCKS 10000U

struct block_file {
    struct call *call;
    struct walk walk;   /* It ends at the file as it was last saved. */
    struct inode inode; /* Its length follows `layout`. */
    struct layout layout;
    bool is_closing; /* Its entry is written even if it is the same, for the feed to see. */
    bool ignores_quotas;

    Edit__Block **blocks;
    Edit__Page **pages;
    size_t block_count, page_count;
};

/* Of the walk's last inode. The layout is all zeros if it has none. */
void block_file_open(struct block_file *file, struct call *call, const struct walk *walk);

/* The row of its last block, or with `back` 1 of the one before, as saved. Returns false if there
 * is none. */
bool block_file_get(const struct block_file *file, size_t back, struct block *block);

/* Writes a block's row, as this file's. */
void block_file_set(struct block_file *file, const struct block *block);

/* A row for a block that is yet to be written: at most one between two saves. */
struct block block_file_new_block(const struct block_file *file);

uint64_t block_file_next_stamp(const struct block_file *file);

void block_file_push(struct block_file *file, struct extent extent);

/* Adds all blocks of another file, which has some. The work grows only with its pages. */
void block_file_join(struct block_file *file, const struct layout *source);

/* Sets the length of its last block, in the file and in `last`. */
void block_file_resize(struct block_file *file, struct block *last, uint64_t length);

/* Drops its last block. Returns true if that uncovers a page which something else holds too. */
bool block_file_pop(struct block_file *file);

/* Marks a block complete if its writer is done with it, and a replica has been reported. Returns
 * false if that is still awaited. `block` need not have been set yet. */
bool block_file_settle(struct block_file *file, struct block *block);

/* What saving it would do to the totals. */
struct effect block_file_effect(struct block_file *file);

/* It fails only for a quota. */
int block_file_save(struct block_file *file);

/* Checks a replication, and a layout that a request asks for. */
int replication_check(uint32_t replication, struct cairn_error *err);
int layout_plan(struct call *call, const Pb__Layout *wanted, struct inode *inode);

#endif
