/* What the active asks of DataNodes. Commands wait for a heartbeat, go out only under the lease,
 * and are dropped when the node steps down. Ask only about committed rows. */
#ifndef SERVER_DATANODES_COMMANDS_H
#define SERVER_DATANODES_COMMANDS_H

#include "server/datanodes/datanodes.h"

#define MAX_DELETIONS_PER_HEARTBEAT 2000
#define MAX_MISSIONS_PER_HEARTBEAT 64
#define MAX_WAITING_DELETIONS 100000 /* For one DataNode, like the next. */
#define MAX_WAITING_MISSIONS 1024    /* Copies and recoveries. */

/* Marks the replica as REPLICA_DELETING, and has it deleted. Returns false, and does nothing, on
 * any doubt: unless another DataNode's fresh volume has a good replica of this complete block, or
 * if the replica's stamp is from a future that this cluster has lost. Call it from the healer's
 * turn. */
bool commands_delete(struct datanodes *datanodes, const struct block *block, struct volume *volume);

/* Sends again those that no DataNode has confirmed. */
void commands_repeat_deletions(struct datanodes *datanodes, uint64_t block_id);

/* Has `source` copy its replica to `targets`. Returns false if it has too much to do. */
bool commands_copy(struct datanodes *datanodes, const struct block *block, struct datanode *source,
                   struct volume *const *targets, size_t count);

/* Those that a DataNode has not yet been sent. */
size_t commands_waiting_deletions(const struct datanode *datanode);

/* Looks at every replica again, as when an operator has agreed to delete those in doubt. */
void commands_reconsider(struct datanodes *datanodes);

struct deletion {
    uint64_t block_id, stamp;
};

/* A copy to `volumes`, or a recovery of the replicas on them. */
struct mission {
    uint64_t block_id, stamp, length;
    uint64_t recovery_stamp;                 /* 0 for a copy. */
    uint64_t truncated_id, truncated_length; /* What a recovery that truncates is to make. */
    struct volume *const *volumes;
    size_t volume_count;
};

struct commands {
    struct deletion *deletions;
    struct mission *missions;
    size_t deletion_count, mission_count;
};

/* Takes what a heartbeat's answer has room for, into `arena`. Call it only under the lease. Each
 * deletion is judged once more. */
struct commands commands_take(struct datanodes *datanodes, const struct datanodes_turn *turn,
                              struct datanode *datanode, struct arena *arena);

struct healer *datanodes_healer(const struct datanodes *datanodes);

#endif
