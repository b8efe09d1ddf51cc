/* What each benchmark asks of the cluster, call by call. No I/O. */
#ifndef TOOLS_BENCH_WORKLOAD_H
#define TOOLS_BENCH_WORKLOAD_H

#include "tools/bench/share.h"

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
