/* The namespace: files, directories and client sessions, as rows in the store.
 *
 * It changes in one way only, by applying changes (edit.proto). The active plans them and applies
 * each as it goes (draft.h); standbys and recovery apply whole batches. Applying reads no clock and
 * no configuration, so equal txids mean equal rows on every node. For the loop only. */
#ifndef SERVER_NAMESPACE_NAMESPACE_H
#define SERVER_NAMESPACE_NAMESPACE_H

#include "base/buffer.h"
#include "edit.pb-c.h"
#include "server/namespace/census.h"
#include "server/namespace/directories.h"
#include "server/namespace/entry_cache.h"

struct namespace
{
    struct store *store;
    struct entry_cache *cache;

    /* At the tip. */
    uint64_t last_inode_id; /* 0 until the root is made. */
    uint64_t undo_count; /* Only when this changes can an access id come to mean another access. */

    struct buffer mirror_paths; /* Each behind its size. */
    bool knows_mirror_paths;
    struct census sessions;
    struct blocks blocks;

    /* Of the batch that is being applied. */
    struct directories directories;
    bool has_made_inodes;
    uint32_t *access_ids; /* By index in the batch, for those used so far. */
    size_t access_count, access_capacity;
    struct arena arena;
};

/* It must not move while it is open. */
void namespace_open(struct namespace *namespace, struct store *store);
void namespace_close(struct namespace *namespace);

/* The paths of the mirrors at the tip, each behind its size. They last until the next change. */
struct bytes namespace_mirror_paths(struct namespace *namespace);

/* Applies one change that `batch` gives the context of. It must be well-formed. */
void namespace_apply(struct namespace *namespace, const Edit__Batch *batch,
                     const Edit__Change *change);

/* Writes what a batch keeps until its end. The caller then marks the store. */
void namespace_end_batch(struct namespace *namespace);

/* Applies and ends a batch from the log. Fails, before any change, on one that it does not
 * understand. */
int namespace_apply_batch(struct namespace *namespace, struct bytes payload,
                          struct cairn_error *err);

/* A point before an edit that may have to be taken back. One of the other two follows it. */
struct namespace_savepoint {
    struct store_savepoint store;
    uint64_t last_inode_id;
    bool has_made_inodes;
    struct block_counters block_counters;
    bool has_new_block_counters;
};

struct namespace_savepoint namespace_save(struct namespace *namespace);
void namespace_keep(struct namespace *namespace);
void namespace_roll_back(struct namespace *namespace, struct namespace_savepoint savepoint);

/* store_undo, with all that the namespace has in memory. */
void namespace_undo(struct namespace *namespace, uint64_t txid);

#endif
