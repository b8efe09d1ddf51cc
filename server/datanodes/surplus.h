/* Which replicas of a complete block can be deleted. On any doubt the answer is none. */
#ifndef SERVER_DATANODES_SURPLUS_H
#define SERVER_DATANODES_SURPLUS_H

#include "server/datanodes/assessment.h"

/* One that is corrupt or one too many, or NULL. `hinted` is the DataNode that the balancer has
 * moved a replica from, or NULL. */
struct volume *surplus_find(const struct block *block, const struct assessment *assessment,
                            const struct datanode *hinted);

/* For a block that is short of replicas and has nowhere to put one: a corrupt one that may make
 * room, or NULL. */
struct volume *surplus_find_room(const struct block *block, const struct assessment *assessment);

#endif
