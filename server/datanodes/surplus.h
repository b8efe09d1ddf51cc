/* Which replicas of a complete block can be deleted. On any doubt the answer is none.
 *
 * The last word is with commands_delete, so these give all that would do, and return how many. */
#ifndef SERVER_DATANODES_SURPLUS_H
#define SERVER_DATANODES_SURPLUS_H

#include "server/datanodes/assessment.h"

/* Those that are of no use, and then one that is too many. `hinted` is the DataNode that the
 * balancer has moved a replica from, or NULL. */
size_t surplus_list(const struct block *block, const struct assessment *assessment,
                    const struct datanode *hinted, struct volume *volumes[MAX_LOCATIONS]);

/* For a block that is short of replicas and has nowhere to put one: those that may make room. */
size_t surplus_list_for_room(const struct block *block, const struct assessment *assessment,
                             struct volume *volumes[MAX_LOCATIONS]);

#endif
