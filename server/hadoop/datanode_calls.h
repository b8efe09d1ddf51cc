/* Steps that DatanodeProtocol's rows share. Each returns 0 or an enum hadoop_step. */
#ifndef SERVER_HADOOP_DATANODE_CALLS_H
#define SERVER_HADOOP_DATANODE_CALLS_H

#include "datanode.pb-c.h"
#include "server/datanodes/registry.h"
#include "server/hadoop/rows.h"
#include "server/namespace/blocks.h"

/* Its names last as long as the call. It waits a little for a cluster that is being formatted. */
int datanode_call_pool(struct hadoop_call *call, struct pool *pool);

/* These throw if the caller belongs to another cluster. */
int datanode_call_check_identity(struct hadoop_call *call, const Hadoop__PoolIdentity *identity,
                                 const struct pool *pool);
int datanode_call_check_pool(struct hadoop_call *call, ProtobufCBinaryData pool_id);

/* Gives NULL for a DataNode that has to register first. */
int datanode_call_sender(struct hadoop_call *call, const Hadoop__Registration *registration,
                         struct datanode **datanode);

/* `storage` may be NULL. */
struct volume_news volume_news_of(ProtobufCBinaryData id, const Hadoop__Storage *storage);

Hadoop__Command *datanode_call_ask_to_register(struct hadoop_call *call);

/* A DataNode tries again later after this class. Some others make it give up on the node. */
int datanode_call_fail(struct hadoop_call *call, const struct cairn_error *err);

/* A `begin` for versionRequest, which the balancer calls too (heartbeats.c). */
int datanode_call_tell_version(struct hadoop_call *call);

#endif
