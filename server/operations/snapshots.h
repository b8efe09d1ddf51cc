/* Snapshots, as others than their own handlers need them. */
#ifndef SERVER_OPERATIONS_SNAPSHOTS_H
#define SERVER_OPERATIONS_SNAPSHOTS_H

#include "server/namespace/snapshots.h"
#include "server/operations/call.h"

#define MAX_SNAPSHOTS 65536 /* Of one directory. */

/* Finds a directory as it is now, and not in a snapshot. */
int snapshots_find_directory(struct call *call, ProtobufCBinaryData path, struct walk *walk);

/* Finds a snapshot of the walk's last directory. */
int snapshots_find(struct call *call, const struct walk *walk, struct bytes name,
                   struct snapshot *snapshot);

/* May the user manage the snapshots of the walk's last directory? */
int snapshots_require_manager(struct call *call, const struct walk *walk);

#endif
