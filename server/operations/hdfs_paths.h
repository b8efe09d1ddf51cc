/* Following a path as a NameNode does, for Hadoop's callers. call_walk_for is the way in. */
#ifndef SERVER_OPERATIONS_HDFS_PATHS_H
#define SERVER_OPERATIONS_HDFS_PATHS_H

#include "server/operations/call.h"

/* As walk_path. `uses` is a set of `enum path_use`. */
int hdfs_walk(struct call *call, struct bytes path, unsigned uses, struct walk *walk);

#endif
