/* What each benchmark asks of the cluster, call by call. No I/O. */
#ifndef TOOLS_BENCH_WORKLOAD_H
#define TOOLS_BENCH_WORKLOAD_H

#include "cairn.h"
#include "tools/bench/tree.h"

enum step_kind {
    STEP_CREATE,
    STEP_MKDIR,
    STEP_RENAME,
    STEP_DELETE,
    STEP_STAT,
    STEP_LIST
};

struct step {
    enum step_kind kind;
    char path[TREE_PATH_SIZE];
    char destination[TREE_PATH_SIZE]; /* Of a rename. */
};

/* One client's part in a workload. Of the files that are written, client `lane` of `lanes` has
 * those whose number is `lane` modulo `lanes`. Its writes run in order, so it can rename a file
 * whose creation it has not yet heard of. */
struct share {
    const struct tree *written; /* Where the workload writes. */
    const struct tree *read;    /* Where it reads. */
    uint64_t file_count;        /* Of the files that are there before it starts. */
    unsigned lane, lanes;
    uint64_t random;

    uint64_t created, renamed, deleted; /* In the mixed workload. */

    /* Owned. The inode that each call made, or 0 if it was not acknowledged. */
    uint64_t *ledger;
    size_t ledger_size, ledger_capacity;
};

/* How many of the first `total` numbers are this client's. */
uint64_t share_of(const struct share *share, uint64_t total);

struct workload {
    /* Describes the client's call number `call`. They are asked for in order, from 0. */
    void (*plan)(struct share *share, uint64_t call, struct step *step);
    /* May be NULL. Sees how a call ended, and returns the error to count, if any. That is `err`,
     * or a static one. */
    const struct cairn_error *(*judge)(struct share *share, uint64_t call,
                                       const struct cairn_error *err, uint64_t inode_id);
};

extern const struct workload create_workload, mkdir_workload, rename_workload, delete_workload,
    stat_workload, list_workload, mixed_workload;

/* Creates files, and takes one that an interrupted run left there as done. */
extern const struct workload populate_workload;

/* Creates files and keeps the ledger; checks that every file in the ledger is there. */
extern const struct workload ledger_workload, audit_workload;

#endif
