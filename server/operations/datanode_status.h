/* DataNodes as the protocol describes them. What these give is in the arena, and borrows nothing.
 */
#ifndef SERVER_OPERATIONS_DATANODE_STATUS_H
#define SERVER_OPERATIONS_DATANODE_STATUS_H

#include "server/datanodes/assessment.h"
#include "server/operations/call.h"

/* Of the call these need only `arena`, `view`, `host`, `cluster_id` and `datanodes`. */

Pb__DatanodeSummary *datanodes_summarize(struct call *call);
Pb__BlockTroubles *troubles_describe(struct call *call, const struct troubles *troubles);

/* A DataNode that has registered with this node, or that is leaving, or both. */
struct known_datanode {
    struct bytes id;
    const char *host, *ip;
    uint16_t port;
    const struct datanode *registered; /* Either may be NULL. */
    const Edit__Departure *departure;
};

/* All of them, in no order. These do borrow from the DataNodes. Returns how many. */
size_t datanodes_gather(struct call *call, struct known_datanode **all);

void datanode_describe(struct call *call, const struct known_datanode *known, bool with_storages,
                       Pb__DatanodeStatus *status);

#endif
