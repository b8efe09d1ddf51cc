/* --guarded: everything that can slow a plain call down. The trees belong to an ordinary user,
 * every directory from the root down has a quota, and each tree has 100 snapshots. */
#ifndef TOOLS_BENCH_GUARD_H
#define TOOLS_BENCH_GUARD_H

#include "tools/bench/stage.h"

/* All zeros at first. */
struct guard {
    /* By its length: --path, or one of its ancestors, has a quota that is only for this run. */
    bool has_own_quota[TREE_MAX_ROOT_BYTES + 1];
};

/* Makes the directories for so many files, each with a quota, for the ordinary user. */
int guard_directories(const struct stage *stage, const struct tree *tree, uint64_t files,
                      struct cairn_error *err);

int guard_take_snapshots(const struct stage *stage, const struct tree *tree,
                         struct cairn_error *err);

/* Puts a quota on --path and each of its ancestors that has none, and takes those off again. */
int guard_ancestors(struct guard *guard, const struct stage *stage, struct cairn_error *err);
int guard_release_ancestors(const struct guard *guard, const struct stage *stage,
                            struct cairn_error *err);

#endif
