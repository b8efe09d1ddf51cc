/* The index of blocks: what is known of each, wherever it is listed (layout.h). Where its replicas
 * are is no part of the namespace.
 *
 * A row's value is the stamp, the length, the state, the file's id, the replication and the holds.
 * One that is open goes on with the pipeline, and in recovery with its stamp and the source's id.
 *
 * A block is in the index for as long as anything holds it (holds.h). */
#ifndef SERVER_NAMESPACE_BLOCKS_H
#define SERVER_NAMESPACE_BLOCKS_H

#include "server/namespace/key.h"
#include "server/store/store.h"

enum block_state {
    BLOCK_COMPLETE,   /* A replica has been seen with this stamp and length. */
    BLOCK_COMMITTED,  /* Its writer has given the length, and no such replica has been seen yet. */
    BLOCK_WRITING,    /* Its replicas may be longer, and may have a newer stamp. */
    BLOCK_RECOVERING, /* The same, until a DataNode has made them agree. */
};

struct block {
    uint64_t id, stamp, length;
    enum block_state state;
    /* Of the last file to have listed it, or to have changed its replication. That may be gone. */
    uint64_t file_id;
    uint32_t replication;
    uint64_t holds;

    uint64_t pipeline; /* While it is open: marks of some of the DataNodes that it was sent to. */

    /* While it is being recovered. Each attempt has a new stamp, which the replicas end up with. */
    uint64_t recovery_stamp;
    /* 0, unless the recovery truncates: then the replicas of this block are cut to `length`. If it
     * is another block they are copied, and stay as they are. */
    uint64_t source_id;
};

static inline bool block_is_open(const struct block *block)
{
    return block->state >= BLOCK_WRITING;
}

bool block_get(struct view view, uint64_t id, struct block *block);

/* For a block that something holds. If it is missing, this reports damage and gives zeros. */
bool block_get_listed(struct view view, uint64_t id, struct block *block);

/* The blocks in the order of their ids, from `from_id` on. End it with scan_close. */
void block_scan_open(struct scan *scan, struct view view, uint64_t from_id);
bool block_scan_next(struct scan *scan, struct block *block);

#define BLOCK_VALUE_MAX_SIZE (9 * VARINT_MAX_SIZE)

/* The value of its row in TABLE_BLOCKS, whose key is id_key's. */
struct bytes block_encode(uint8_t space[BLOCK_VALUE_MAX_SIZE], const struct block *block);

/* The row CLUSTER_BLOCKS has these, in order. */
struct block_counters {
    uint64_t blocks; /* In the index. */
    uint64_t last_id, last_stamp, last_page_id;
    /* This very cluster has issued the ids and stamps above these, up to the last. The others come
     * from before an import, a restore or a salvage, so the namespace may know too little of them.
     */
    uint64_t inherited_id, inherited_stamp;
};

/* As of the last batch that has ended. */
struct block_counters block_counters_get(struct view view);
void block_counters_put(struct store *store, const struct block_counters *counters);

/* For a new cluster on old rows: goes beyond all that any other cluster can have issued. */
void block_counters_leap(struct block_counters *counters, uint64_t now_ms);

static inline bool block_id_is_own(const struct block_counters *counters, uint64_t id)
{
    return id > counters->inherited_id && id <= counters->last_id;
}

static inline bool block_stamp_is_own(const struct block_counters *counters, uint64_t stamp)
{
    return stamp > counters->inherited_stamp && stamp <= counters->last_stamp;
}

#define POOL_NAME_MAX_SIZE ((size_t)255)

/* What DataNodes know the cluster by. It is made with the root or by an import, and never changes.
 * The row CLUSTER_POOL has the two numbers, and then the two names, each behind its size. */
struct pool {
    uint64_t namespace_id, created_ms;
    struct bytes cluster_id, id; /* Borrowed. */
};

/* Returns false until the root is made. */
bool pool_get(struct view view, struct pool *pool);
void pool_put(struct store *store, const struct pool *pool);

/* A block has come, gone, or changed in more than its holds. */
struct block_event {
    uint64_t txid, id;
    bool is_gone;
};

/* The index at the tip, as edits change it. */
struct blocks {
    struct store *store;
    struct block_counters counters;
    bool has_new_counters; /* They are written at the end of the batch. */

    bool has_journal;
    struct block_event *events; /* In the order of their txids. */
    size_t first_event, event_count, event_capacity;
};

/* Has events kept from now on, so the caller must go on taking them. Returns true if they were not
 * being kept: the namespace has just been opened, and may be another than the caller knew. */
bool blocks_follow(struct blocks *blocks);

/* Takes the oldest event, unless it is above `committed_txid`. */
bool blocks_take_event(struct blocks *blocks, uint64_t committed_txid, struct block_event *event);

/* The rest is for applying edits. */

/* Goes back to the store's tip, which must be at the end of a batch. */
void blocks_reset(struct blocks *blocks);

/* Drops the events that the store has taken back. */
void blocks_drop_undone_events(struct blocks *blocks);

void blocks_end_batch(struct blocks *blocks);
void blocks_free(struct blocks *blocks);

/* `old` is NULL for a new block. */
void blocks_put(struct blocks *blocks, const struct block *old, const struct block *block);
void blocks_remove(struct blocks *blocks, const struct block *block);

#endif
