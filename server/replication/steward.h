/* The changes of members that an active makes of its own accord, one step at a time: admitting a
 * node that has caught up, removing one that has been replaced, calling on a spare, and raising the
 * format. It keeps no state, so the next active goes on where one has stopped. */
#ifndef SERVER_REPLICATION_STEWARD_H
#define SERVER_REPLICATION_STEWARD_H

#include "server/replication/replica.h"

/* With no edits waiting to be proposed. May append one batch. */
void steward_step(struct replica *replica);

#endif
