/* Each directory's own row: its parent, its mtime, its settings, and totals of all that is below
 * it, so that `du` and quotas walk nothing. The value is the fields of `struct directory`, in
 * order.
 *
 * Every change touches the rows of all its ancestors. They are therefore kept in memory while a
 * batch is applied, and written once, at its end. */
#ifndef SERVER_NAMESPACE_DIRECTORIES_H
#define SERVER_NAMESPACE_DIRECTORIES_H

#include "base/arena.h"
#include "server/namespace/blocks.h"
#include "server/namespace/inode.h"

struct totals {
    uint64_t files, directories, bytes, snapshots;
    uint64_t overhead; /* What files with blocks take up beyond `bytes`: see layout_overhead. */
    uint64_t snapshottable; /* Directories that allow snapshots. */
    uint64_t block_files;   /* Of `files`, those with blocks. */
};

/* What quotas of bytes limit. */
static inline uint64_t totals_space(struct totals totals)
{
    return totals.bytes + totals.overhead;
}

struct directory {
    uint64_t parent_id; /* NO_DIRECTORY for the root, and for the top of a deleted tree. */
    uint64_t mtime_ms;
    uint64_t children;
    struct totals below; /* Its own snapshots are not among these. */

    uint64_t created_txid;
    uint64_t changed_txid; /* The last change here or below. */
    uint64_t guarded_txid; /* The last that could take away a user's rights over what is below. */
    uint64_t covered_txid; /* Snapshots up to this one may see it and all below, wherever it is. */
    uint64_t noted_txid,
        notes;             /* The holder of its last note of a new entry, and how many it has. */
    uint64_t crowded_txid; /* The newest holder that it has left such notes out for. */

    uint64_t max_names, max_bytes; /* Each is 1 + the limit, or 0 for none. */
    uint64_t snapshots;
    uint64_t allows_snapshots;
};

static inline bool directory_is_snapshottable(const struct directory *directory)
{
    return directory->allows_snapshots != 0 || directory->snapshots > 0;
}

/* Sees the rows as of the last batch that has ended. */
struct directory directory_get(struct sight sight, uint64_t id);

/* What an inode adds to its ancestors' totals. `directory` is its row, if it is one. */
struct totals totals_of(const struct inode *inode, const struct directory *directory);

void totals_add(struct totals *totals, struct totals added);

/* Writes a new row as it is, for a namespace that is built in bulk. */
void directory_add(struct pen pen, uint64_t id, const struct directory *directory);

/* How a change bears on the directories above it. */
struct effect {
    struct totals added, removed;
    bool guards;    /* See guarded_txid. */
    bool is_unseen; /* No change to the live tree: it leaves changed_txid. */
};

/* Of a change to an inode that stays where it is. */
struct effect effect_of_update(const struct inode *before, const struct inode *after);

/* The rows that the present batch has used. */
struct directories {
    struct store *store;
    struct blocks *blocks;
    struct open_directory *by_id;
    struct arena arena;
    size_t count;
    uint64_t known_cover_txid, known_holder_txid; /* The last answer of directories_pen. */

    uint64_t savepoint; /* 0 if there is none. */
    uint64_t last_savepoint;
    struct saved_directory *journal;
};

void directories_free(struct directories *directories);

/* These pointers last until the rows are written. A change must be followed by directories_account
 * for that directory. */
const struct directory *directories_peek(struct directories *directories, uint64_t id);
struct directory *directories_change(struct directories *directories, uint64_t id);
struct directory *directories_create(struct directories *directories, uint64_t id);

/* The totals of an inode at the tip. */
struct totals directories_weigh(struct directories *directories, const struct inode *inode);

/* Gives a directory another parent, or none. Snapshots that could see it still can. */
void directories_move(struct directories *directories, uint64_t id, uint64_t parent_id);
void directories_remove(struct directories *directories, uint64_t id);

/* Carries a change to directory `id` and its ancestors. */
void directories_account(struct directories *directories, uint64_t id, struct effect effect);

/* The first directory from `id` up, and below `stop_id`, that the effect would take over its quota,
 * or over 2^63 - 1 bytes. NO_DIRECTORY if there is none. */
uint64_t directories_find_excess(struct directories *directories, uint64_t id, uint64_t stop_id,
                                 struct effect effect, bool *is_of_bytes);

/* The pen for what is in a directory, and for its own rows. */
struct pen directories_pen(struct directories *directories, uint64_t id);

/* Lets diffs find an entry that has just been put in a directory. `pen` is that directory's. */
void directories_note_arrival(struct directories *directories, struct pen pen, struct place place);

/* A savepoint ends with one of the other two, before the rows are written. */
void directories_save(struct directories *directories);
void directories_keep(struct directories *directories);
void directories_roll_back(struct directories *directories);

/* Writes what has changed: at the end of a batch, and whenever a snapshot comes or goes. */
void directories_write(struct directories *directories);

/* Drops what has changed. */
void directories_forget(struct directories *directories);

#endif
