/* One call of libcairn as data, so that a workload need not care whether it blocks. */
#ifndef TOOLS_BENCH_STEP_H
#define TOOLS_BENCH_STEP_H

#include "cairn.h"
#include "tools/bench/tree.h"

/* X(call, its result), by how a result is returned. */
#define PLAIN_STEPS(X)           \
    X(create, written)           \
    X(mkdir, written)            \
    X(rename, written)           \
    X(delete, written)           \
    X(set_attributes, written)   \
    X(undelete, written)         \
    X(set_acl, written)          \
    X(set_xattr, written)        \
    X(set_quota, written)        \
    X(append, written)           \
    X(close_file, written)       \
    X(truncate, written)         \
    X(renew_lease, written)      \
    X(recover_lease, written)    \
    X(create_snapshot, written)  \
    X(delete_snapshot, written)  \
    X(rename_snapshot, written)  \
    X(restore_snapshot, written) \
    X(transact, written)         \
    X(usage, totals)
#define OWNED_STEPS(X) X(stat, inode) X(list, listing) X(get_acl, acl) X(get_xattrs, xattrs)
#define SCAN_STEPS(X) X(find, found) X(diff_snapshots, differences)
#define ALL_STEPS(X) PLAIN_STEPS(X) OWNED_STEPS(X) SCAN_STEPS(X)

#define STEP_KIND(name, result) STEP_##name,
#define STEP_REQUEST(name, result) struct cairn_##name##_request name;

struct step {
    enum step_kind {
        ALL_STEPS(STEP_KIND)
    } kind;
    union {
        ALL_STEPS(STEP_REQUEST)
    };
    /* For the request to point to. */
    char path[TREE_PATH_SIZE];
    char other[TREE_PATH_SIZE];
};

#define STEP_SET(step, name, ...) \
    ((step)->kind = STEP_##name, (step)->name = (struct cairn_##name##_request){__VA_ARGS__})

/* What workloads need of any result. */
struct answer {
    uint64_t inode_id, txid, length;
    uint64_t entries;      /* Listed, scanned or found to differ. */
    const char *last_name; /* Of a listing that has more pages; else NULL. */
    void *owned;           /* From step_run: what `last_name` is in, for cairn_free. */
};

/* Fills `answer` even if it fails. */
int step_run(struct cairn *client, const struct step *step, struct answer *answer,
             struct cairn_error *err);

struct listener {
    /* `err` is NULL on success. */
    void (*on_answer)(struct listener *listener, const struct cairn_error *err,
                      const struct answer *answer);
};

/* Not for scans. */
void step_start(struct cairn *client, const struct step *step, struct listener *listener);

#endif
