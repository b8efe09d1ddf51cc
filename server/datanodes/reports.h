/* What DataNodes say that they hold: all of a volume at once, or one change at a time. */
#ifndef SERVER_DATANODES_REPORTS_H
#define SERVER_DATANODES_REPORTS_H

#include "server/datanodes/datanodes.h"
#include "server/datanodes/replica_map.h"

#define MAX_VOLUME_REPLICAS ((uint64_t)64 * 1000 * 1000)
#define REPORT_LEASES 6
#define REPORT_LEASE_MS ((uint64_t)5 * 60 * 1000)

struct reported {
    uint64_t block_id, stamp, length;
    enum replica_state state; /* Not STATE_EXPECTED. */
};

/* A DataNode sends a full report when its heartbeat's answer has a lease, and only a few have one
 * at a time. One is given if it `asks`, or if this node needs a report. Returns its id, or 0. */
uint64_t reports_lease(struct datanodes *datanodes, struct datanode *datanode, bool asks);
void reports_return_lease(struct datanodes *datanodes, const struct datanode *datanode);

/* A full report of one volume, which may take many turns. Meanwhile both what it has reported so
 * far and what was known before count. It may be abandoned at any point. */
struct full_report {
    uint32_t datanode_index;
    uint64_t volume_serial, number;
};

int report_begin(struct datanodes *datanodes, struct volume *volume, struct full_report *report,
                 struct cairn_error *err);

/* These two fail with CAIRN_UNAVAILABLE once later news of its DataNode has overtaken it. */
int report_add(struct datanodes *datanodes, const struct full_report *report,
               const struct reported *replicas, size_t count, struct cairn_error *err);
/* Whatever it has not named is gone. */
int report_end(struct datanodes *datanodes, const struct full_report *report,
               struct cairn_error *err);

/* A replica is being written, or has been finalized. */
int reports_note_replica(struct datanodes *datanodes, struct volume *volume,
                         const struct reported *replica, struct cairn_error *err);

void reports_note_deletion(struct datanodes *datanodes, struct volume *volume, uint64_t block_id,
                           uint64_t stamp);

/* A DataNode that leads a recovery asks to drop the block if those that it could reach had none of
 * it. Returns 0 once all that may have some have been heard after `since_ms`, and have none;
 * CAIRN_UNAVAILABLE until then; and CAIRN_WRONG_STATE if one has, or may have and is silent. */
int reports_check_empty(const struct datanodes *datanodes, uint64_t block_id, uint64_t stamp,
                        uint64_t since_ms, struct cairn_error *err);

/* The block that comes of the recovery with this stamp, which was told to recover `told_id`; or 0
 * if no such recovery is under way. */
uint64_t reports_recovered_id(const struct datanodes *datanodes, uint64_t told_id, uint64_t stamp);

/* Ends the DataNode's full report, if one is under way: call before noting later news from it. */
void reports_overtake(struct datanode *datanode);

#endif
