/* Keeping each complete block at its replication, on the active: copying what has too few replicas
 * or has them all in one rack, deleting those that are corrupt or too many, and emptying DataNodes
 * that are being decommissioned.
 *
 * All that it knows is a hint about where to look. Each decision is made from the block's committed
 * row and its replicas as they are at that moment. */
#ifndef SERVER_DATANODES_HEALER_H
#define SERVER_DATANODES_HEALER_H

#include "server/datanodes/assessment.h"
#include "server/namespace/draft.h"

struct healer;

struct healer *healer_new(struct datanodes *datanodes);
void healer_free(struct healer *healer);

/* For tests, in place of QUEUE_LIMIT. */
void healer_set_queue_limit(struct healer *healer, size_t limit);

/* These three only take a note, so they may be called at any time. */

/* The block's row or one of its replicas has changed. */
void healer_review(struct healer *healer, uint64_t block_id);

/* Any block may have: a DataNode or a volume has come, gone, or become fresh. */
void healer_sweep(struct healer *healer);

/* The balancer has moved a replica away from `datanode`, so that is the one to delete. */
void healer_note_hint(struct healer *healer, uint64_t block_id, const struct datanode *datanode);

struct healer_turn {
    struct view view;       /* At the commit point. */
    uint64_t leading_epoch; /* 0 unless it leads. */
    bool may_command;       /* The DataNodes have been heard, and the namespace is not frozen. */
    uint64_t now_ms;
};

/* For every node, each turn. Does a slice of work, and returns true if there is more at once. */
bool healer_turn(struct healer *healer, const struct healer_turn *turn);

/* Call when a DataNode has registered, before it can be chosen: it sets its `service`. */
void healer_greet(struct healer *healer, struct datanode *datanode);

/* For the active: adds edits for the orphans, and the DataNodes found safe to switch off. */
void healer_plan(struct healer *healer, struct draft *draft, uint64_t wall_ms);

struct healer_figures {
    bool has_surveyed; /* It leads, and has looked at every block since the DataNodes were heard. */
    struct troubles troubles;
    uint64_t transfers;                            /* Under way. */
    uint64_t copies_asked, copies_lost, deletions; /* Since the node started. */
};

struct healer_figures healer_figures(const struct healer *healer);

/* Of a DataNode that is decommissioning, as last counted. */
uint64_t healer_unsafe_blocks(const struct healer *healer, struct bytes datanode_id);

/* The lowest ids above `after` of the blocks that are known to be missing, in order. Returns how
 * many. */
size_t healer_list_missing(const struct healer *healer, uint64_t after, uint64_t *ids,
                           size_t capacity);

#endif
