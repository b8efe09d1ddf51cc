#include "server/hadoop/datanode_calls.h"

#include <inttypes.h>

#include "base/text.h"

#define FORMAT_WAIT_MS 3000

int datanode_call_fail(struct hadoop_call *call, const struct cairn_error *err)
{
    return hadoop_throw(call, IO_EXCEPTION, "%s", err->message);
}

int datanode_call_pool(struct hadoop_call *call, struct pool *pool)
{
    struct node *node = call->node;

    if (!pool_get(store_view(node->storage.store, node_readable_txid(node)), pool))
        return node->host->now_ms(node->host) < call->started_ms + FORMAT_WAIT_MS
                   ? HADOOP_WAIT
                   : hadoop_throw(call, IO_EXCEPTION, "this node has no namespace yet");
    pool->id = arena_copy(&call->arena, pool->id);
    pool->cluster_id = arena_copy(&call->arena, pool->cluster_id);
    return 0;
}

int datanode_call_check_identity(struct hadoop_call *call, const Hadoop__PoolIdentity *identity,
                                 const struct pool *pool)
{
    if (bytes_equal(from_pb(identity->cluster_id), pool->cluster_id) &&
        identity->namespace_id == (uint32_t)pool->namespace_id &&
        identity->created_ms == pool->created_ms)
        return 0;
    return hadoop_throw(
        call, IO_EXCEPTION,
        "the DataNode belongs to the cluster %s, namespace %" PRIu32 " of cTime %" PRIu64
        "; this is %s, namespace %" PRIu64 " of cTime %" PRIu64,
        QUOTED(from_pb(identity->cluster_id)), identity->namespace_id, identity->created_ms,
        QUOTED(pool->cluster_id), pool->namespace_id, pool->created_ms);
}

int datanode_call_check_pool(struct hadoop_call *call, ProtobufCBinaryData pool_id)
{
    struct pool pool;

    TRY(datanode_call_pool(call, &pool));
    if (bytes_equal(from_pb(pool_id), pool.id))
        return 0;
    return hadoop_throw(call, IO_EXCEPTION, "the block pool %s is not this cluster's, which is %s",
                        QUOTED(from_pb(pool_id)), QUOTED(pool.id));
}

int datanode_call_sender(struct hadoop_call *call, const Hadoop__Registration *registration,
                         struct datanode **datanode)
{
    const Hadoop__DatanodeId *id = registration->id;
    struct pool pool;

    TRY(datanode_call_pool(call, &pool));
    TRY(datanode_call_check_identity(call, registration->identity, &pool));
    *datanode = datanodes_find(call->node->datanodes, from_pb(id->uuid));
    if (*datanode != NULL && (*datanode)->liveness == DATANODE_DEAD)
        *datanode = NULL;
    if (*datanode == NULL)
        return 0;
    const struct datanode_address *address = &(*datanode)->address;
    if (bytes_equal(from_pb(id->ip), bytes_of_string(address->ip)) &&
        id->transfer_port == address->data_port)
        return 0;
    return hadoop_throw(call, IO_EXCEPTION,
                        "the DataNode at %s:%u has registered with the same UUID, %s; one of the "
                        "two runs on a copy of the other's disks",
                        address->ip, address->data_port, address->uuid);
}

struct volume_news volume_news_of(ProtobufCBinaryData id, const Hadoop__Storage *storage)
{
    if (storage == NULL)
        return (struct volume_news){.id = from_pb(id), .medium = MEDIUM_DISK};
    bool is_known = storage->type >= HADOOP__STORAGE_TYPE__DISK &&
                    storage->type <= HADOOP__STORAGE_TYPE__NVDIMM;
    return (struct volume_news){
        .id = from_pb(storage->id),
        .medium = is_known ? (enum medium)storage->type : MEDIUM_DISK,
        .is_read_only = !is_known || storage->state != HADOOP__STORAGE__STATE__NORMAL,
    };
}

Hadoop__Command *datanode_call_ask_to_register(struct hadoop_call *call)
{
    Hadoop__Command *command = hadoop_new(call, &hadoop__command__descriptor);

    command->type = HADOOP__COMMAND__TYPE__REGISTER;
    command->enrol = hadoop_new(call, &hadoop__empty__descriptor);
    return command;
}
