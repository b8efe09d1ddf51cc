/* Decommissioning: a node's copy of the rows that say which DataNodes are leaving, and the active's
 * count of the blocks that still depend on each. A count is made by a sweep of all blocks. */
#ifndef SERVER_DATANODES_DEPARTURES_H
#define SERVER_DATANODES_DEPARTURES_H

#include "server/datanodes/assessment.h"
#include "server/namespace/draft.h"

/* All zeros, but for `datanodes`, has none. */
struct departures {
    struct datanodes *datanodes;
    uint64_t txid;           /* Of the rows, as datanode_rows_txid gives it. */
    struct departure *by_id; /* In `arena`, with their rows. */
    struct arena arena;
    size_t unfinished;
    bool has_verdicts; /* Some are to be recorded as complete. */
};

void departures_free(struct departures *departures);

/* Catches up with the rows, and sets each DataNode's `service`. Returns true if they had changed.
 */
bool departures_follow(struct departures *departures, struct view view);

void departures_set_service(const struct departures *departures, struct datanode *datanode);

void departures_begin_count(struct departures *departures);

/* For a block that is not safe without the DataNodes that are leaving. */
void departures_count(struct departures *departures, const struct locations *replicas);

struct count_outcome {
    bool is_undisturbed; /* No DataNode or volume has come or gone meanwhile. */
    bool lacks_replicas; /* Some block does, wherever it is. */
};

void departures_end_count(struct departures *departures, struct count_outcome outcome);

/* What the last count found no longer holds. */
void departures_drop_verdicts(struct departures *departures);

/* Adds the changes that record the verdicts to the present edit. */
void departures_plan(struct departures *departures, struct draft *draft);

uint64_t departures_unsafe_blocks(const struct departures *departures, struct bytes id);

#endif
