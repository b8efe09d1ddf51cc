/* What each benchmark asks of the cluster, call by call. No I/O. */
#ifndef TOOLS_BENCH_WORKLOAD_H
#define TOOLS_BENCH_WORKLOAD_H

#include "tools/bench/step.h"
#include "tools/bench/zipf.h"

/* A client has a strand for each call that it may keep in flight, and a strand's calls follow one
 * another. This is what a workload remembers of one; it starts as zeros. */
struct strand {
    uint64_t calls;
    uint64_t job;
};

/* One client's part in a workload. Of the files and directories that are written, client `lane` of
 * `lanes` has those whose number is `lane` modulo `lanes`. Its writes run in order, so it can
 * rename a file whose creation it has not yet heard of. */
struct share {
    const struct tree *written; /* Where the workload writes. */
    const struct tree *read;    /* Where it reads. */
    uint64_t file_count;        /* Of the files that are there before it starts. */
    unsigned lane, lanes;
    uint64_t random;
    struct zipf popularity;

    uint64_t created, renamed, deleted; /* In workloads that mix these. */
    struct strand *strand;              /* While `plan` runs: the one that the call is on. */
    const struct answer *answer;        /* While `then` runs: the one that it follows. */
    void *scratch;                      /* Owned. For a request that is too large for a step. */

    /* Owned. The inode that each call made, or 0 if it was not acknowledged. */
    uint64_t *ledger;
    size_t ledger_size, ledger_capacity;
};

/* How many of the first `total` numbers are this client's. */
uint64_t share_of(const struct share *share, uint64_t total);

/* How many of the files that are there at the start, or of their directories, are this client's. */
uint64_t share_files(const struct share *share);
uint64_t share_directories(const struct share *share);

/* Each writes the path of the client's own file or directory number `index`, as tree_path_of does.
 */
char *share_file(const struct share *share, uint64_t index, char *path);
char *share_directory(const struct share *share, uint64_t index, char *path);

/* For calls that come to the client's files in turn, again and again: a call's file, and which
 * time this is, from 0. */
char *share_next_file(const struct share *share, uint64_t call, char *path);
uint64_t share_lap(const struct share *share, uint64_t call);

/* Any file's number, at random. */
uint64_t share_draw(struct share *share);

void share_free(struct share *share);

typedef void plan_fn(struct share *share, uint64_t call, struct step *step);

struct workload {
    /* Describes the client's call number `call`. They are asked for in order, from 0. */
    plan_fn *plan;
    /* May be NULL. Describes what follows when that has succeeded; the two count as one call. */
    plan_fn *then;
    bool pages; /* `then` follows not once, but for as long as a listing has more. */
    /* May be NULL. Sees how a call ended, and returns the error to count, if any. That is `err`,
     * or a static one. */
    const struct cairn_error *(*judge)(struct share *share, uint64_t call,
                                       const struct cairn_error *err, uint64_t inode_id);
};

/* Parts for other workloads. */
plan_fn plan_new_file;
const struct cairn_error *judge_existing_as_made(struct share *share, uint64_t call,
                                                 const struct cairn_error *err, uint64_t inode_id);

extern const struct workload create_workload, mkdir_workload, rename_workload, delete_workload,
    chmod_workload, stat_workload, list_workload, wide_list_workload, mixed_workload;

/* Creates files, and takes one that an interrupted run left there as done. */
extern const struct workload populate_workload;

/* Creates files and keeps the ledger; checks that every file in the ledger is there. */
extern const struct workload ledger_workload, audit_workload;

#endif
