/* Following a path from the root, as far as it goes. */
#ifndef SERVER_NAMESPACE_WALK_H
#define SERVER_NAMESPACE_WALK_H

#include "base/arena.h"
#include "server/namespace/entry_cache.h"

struct step {
    struct bytes name;
    struct inode inode;
};

struct walk {
    struct bytes path;  /* Checked, and with any inode id spelled out. */
    struct bytes rest;  /* The end of `path` that leads nowhere; empty if it exists. */
    struct step *steps; /* The root, and then each inode found. */
    size_t count;
};

/* Fails only for a bad path. The walk borrows from the path, the view and the arena. */
int walk_path(struct entry_cache *cache, struct view view, struct bytes path, struct arena *arena,
              struct walk *walk, struct cairn_error *err);

/* Fails with CAIRN_NOT_FOUND, or CAIRN_NOT_DIRECTORY, unless the whole path exists. */
int walk_expect_found(const struct walk *walk, struct cairn_error *err);

static inline bool walk_found(const struct walk *walk)
{
    return walk->rest.size == 0;
}

static inline const struct step *walk_last(const struct walk *walk)
{
    return &walk->steps[walk->count - 1];
}

/* Takes the next name of `rest`, for a directory that has just been made there. */
void walk_extend(struct walk *walk, const struct inode *inode);

/* Goes back one step, as if the last inode had not been found. */
void walk_retreat(struct walk *walk);

#endif
