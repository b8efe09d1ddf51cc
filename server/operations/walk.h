/* Following a path from the root, as far as it goes and the user may. */
#ifndef SERVER_OPERATIONS_WALK_H
#define SERVER_OPERATIONS_WALK_H

#include "base/arena.h"
#include "server/namespace/entry_cache.h"
#include "server/operations/user.h"

struct walker {
    struct entry_cache *cache;
    struct view view;
    struct user *user;
    struct arena *arena;
    size_t *levels; /* Counts the directories looked in. */
    bool enters_snapshots;
    bool takes_dots; /* For names, which nothing has. */
    bool is_literal; /* It follows a path of any length, and takes none for an inode's id. */
};

struct walk {
    struct bytes path;  /* Checked, and with any inode id spelled out. */
    struct bytes rest;  /* The end of `path` that leads nowhere; empty if it exists. */
    struct step *steps; /* The root, and then each inode found. */
    size_t count;

    struct sight sight; /* For the last step, and all below it. */
    /* The index of the step ".snapshot", whose inode is that of the directory before it; else 0. */
    size_t snapshots_step;
};

/* Fails for a bad path, and at a directory that the user may not search. The walk borrows from the
 * path, the view and the arena. */
int walk_path(const struct walker *walker, struct bytes path, struct walk *walk,
              struct cairn_error *err);

/* Walks to an inode by its id. Fails with CAIRN_NOT_FOUND unless the user may list every
 * directory above it. */
int walk_to_id(const struct walker *walker, uint64_t id, struct walk *walk,
               struct cairn_error *err);

/* An inode's path below the directory `top_id`: empty, or starting with a slash. Returns false if
 * it is not below there. It asks for no rights. */
bool spell_path(const struct walker *walker, struct sight sight, uint64_t top_id, uint64_t id,
                struct bytes *path);

/* Fails with CAIRN_NOT_FOUND, or CAIRN_NOT_DIRECTORY, unless the whole path exists. */
int walk_expect_found(const struct walk *walk, struct cairn_error *err);

/* Fails with CAIRN_NOT_DIRECTORY if the path goes on below a file, for which `reason` is given, or
 * below a symlink. */
int walk_expect_passable(const struct walk *walk, enum cairn_reason reason,
                         struct cairn_error *err);

static inline bool walk_found(const struct walk *walk)
{
    return walk->rest.size == 0;
}

static inline const struct step *walk_last(const struct walk *walk)
{
    return &walk->steps[walk->count - 1];
}

/* Does it end at DIR/.snapshot itself? */
static inline bool walk_is_at_snapshots(const struct walk *walk)
{
    return walk->snapshots_step != 0 && walk->snapshots_step == walk->count - 1;
}

/* The path of the first `count` steps. */
struct bytes walk_prefix(const struct walk *walk, size_t count);

/* Takes the next name of `rest`, for an inode that has just been put there. */
void walk_extend(struct walk *walk, const struct inode *inode);

/* Goes back one step, as if the last inode had not been found. */
void walk_retreat(struct walk *walk);

#endif
