/* The receiving end of a mirror: a path that changes only by the events of another cluster's feed.
 */
#ifndef SERVER_MIRROR_MIRROR_H
#define SERVER_MIRROR_MIRROR_H

#include "server/operations/call.h"

int plan_update_mirror(struct call *call);
int read_mirrors(struct call *call);

#endif
