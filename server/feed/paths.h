/* An index of paths that says which of them a batch of edits may concern: those with a change at
 * them, below them, or to a directory above them. It takes no longer for having more paths. */
#ifndef SERVER_FEED_PATHS_H
#define SERVER_FEED_PATHS_H

#include "base/arena.h"

/* Embedded in its owner. All zeros is one that is not listed. */
struct path_entry {
    struct branch *branch;
    struct path_entry *prev, *next;
    struct path_entry *next_matched;
};

/* All zeros is an empty one, and an empty one has nothing to release. */
struct path_index {
    struct branch *root;
    uint64_t match_count;
};

/* `path` is a checked one. */
void path_index_add(struct path_index *index, struct path_entry *entry, struct bytes path);

/* Does nothing to one that is not listed. */
void path_index_remove(struct path_index *index, struct path_entry *entry);

/* Returns a list by `next_matched`. It may have more than it needs to. */
struct path_entry *path_index_match(struct path_index *index, struct bytes payload,
                                    struct arena *arena);

static inline bool path_index_is_empty(const struct path_index *index)
{
    return index->root == NULL;
}

static inline bool path_entry_is_listed(const struct path_entry *entry)
{
    return entry->branch != NULL;
}

#endif
