/* Each directory's own row: its parent, its mtime, and totals of all that is below it, so that `du`
 * walks nothing.
 *
 * Every change touches the rows of all its ancestors. They are therefore kept in memory while a
 * batch is applied, and written once, at its end. */
#ifndef SERVER_NAMESPACE_DIRECTORIES_H
#define SERVER_NAMESPACE_DIRECTORIES_H

#include "base/arena.h"
#include "server/namespace/inode.h"

struct totals {
    uint64_t files, directories, bytes;
};

struct directory {
    uint64_t parent_id; /* NO_DIRECTORY for the root, and for the top of a deleted tree. */
    uint64_t mtime_ms;
    uint64_t children;
    struct totals below;
};

/* Sees the rows as of the last batch that has ended. */
struct directory directory_get(struct view view, uint64_t id);

/* What an inode adds to its ancestors' totals. `directory` is its row, if it is one. */
struct totals totals_of(const struct inode *inode, const struct directory *directory);

/* The rows that the present batch has used. */
struct directories {
    struct store *store;
    struct open_directory *by_id;
    struct arena arena;
    size_t count;
};

void directories_free(struct directories *directories);

/* These pointers last until the batch ends. */
const struct directory *directories_peek(struct directories *directories, uint64_t id);
struct directory *directories_change(struct directories *directories, uint64_t id);
struct directory *directories_create(struct directories *directories, uint64_t id);

void directories_remove(struct directories *directories, uint64_t id);

/* Adds `added` to, and takes `removed` from, the totals of directory `id` and its ancestors. */
void directories_account(struct directories *directories, uint64_t id, struct totals added,
                         struct totals removed);

/* Ends the batch: the first writes what has changed, and the second drops it. */
void directories_write(struct directories *directories);
void directories_forget(struct directories *directories);

#endif
