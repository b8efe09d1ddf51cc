/* What one client of a benchmark works on, and what it remembers from call to call. */
#ifndef TOOLS_BENCH_SHARE_H
#define TOOLS_BENCH_SHARE_H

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

#endif
