/* A response that many pages make, and that Hadoop wants in one piece. Its entries are packed as
 * they come, so that sending it costs the loop no more than a copy. It takes the call's `state`. */
#ifndef SERVER_HADOOP_GATHERING_H
#define SERVER_HADOOP_GATHERING_H

#include "server/hadoop/method.h"

#define GATHERING_MAX_ENTRIES 1000000
#define GATHERING_MAX_BYTES (64 * MIB)

/* Appends a copy of `entry` to the last field of `list`, where only the receiver will see it.
 * Returns 0, or throws at a limit. */
int hadoop_gather(struct hadoop_call *call, ProtobufCMessage *list, const ProtobufCMessage *entry);

#endif
