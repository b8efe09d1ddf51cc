#include "server/hadoop/located.h"

#include <arpa/inet.h>

#include "server/hadoop/long_file.h"

ProtobufCBinaryData hadoop_client_ip(struct hadoop_call *call)
{
    const struct in6_addr *ip = &call->origin.ip;
    char *text = arena_alloc(&call->arena, INET6_ADDRSTRLEN);
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(ip);

    CHECK(inet_ntop(is_v4 ? AF_INET : AF_INET6,
                    ip->s6_addr + (is_v4 ? sizeof *ip - sizeof(struct in_addr) : 0), text,
                    INET6_ADDRSTRLEN) != NULL);
    return string_to_pb(text);
}

Pb__Locate *hadoop_locate(struct hadoop_call *call)
{
    Pb__Locate *locate = hadoop_new(call, &pb__locate__descriptor);

    locate->client_ip = hadoop_client_ip(call);
    return locate;
}

Pb__Block *hadoop_native_block(struct hadoop_call *call, const Hadoop__ExtendedBlock *block)
{
    if (block == NULL)
        return NULL;
    Pb__Block *native = hadoop_new(call, &pb__block__descriptor);

    native->id = block->id;
    native->stamp = block->stamp;
    native->length = block->length;
    return native;
}

static Hadoop__DatanodeInfo *datanode_of(struct hadoop_call *call, const Pb__Location *location)
{
    Hadoop__DatanodeInfo *info = hadoop_new(call, &hadoop__datanode_info__descriptor);
    Hadoop__DatanodeId *id = info->id = hadoop_new(call, &hadoop__datanode_id__descriptor);

    id->ip = location->ip;
    id->host = location->host;
    id->uuid = location->datanode;
    id->transfer_port = location->data_port;
    id->http_port = location->http_port;
    id->ipc_port = location->ipc_port;
    id->has_https_port = true;
    id->https_port = location->https_port;
    info->has_rack = true;
    info->rack = location->rack;
    return info;
}

/* Returns a copy of the array with a free first element. */
static void *with_room_in_front(struct hadoop_call *call, const void *items, size_t *count,
                                size_t item_size)
{
    uint8_t *copy = arena_alloc(&call->arena, (*count + 1) * item_size);

    bytes_copy(copy + item_size, bytes_of(items, (*count)++ * item_size));
    return copy;
}

static void set_location(Hadoop__LocatedBlock *block, size_t index, Hadoop__DatanodeInfo *datanode,
                         ProtobufCBinaryData storage_id, Hadoop__StorageType type)
{
    block->locations[index] = datanode;
    block->is_cached[index] = false;
    block->storage_types[index] = type;
    block->storage_ids[index] = storage_id;
}

void hadoop_prepend_location(struct hadoop_call *call, Hadoop__LocatedBlock *block,
                             Hadoop__DatanodeInfo *datanode, ProtobufCBinaryData storage_id,
                             Hadoop__StorageType type)
{
    block->locations = (Hadoop__DatanodeInfo **)with_room_in_front(
        call, (const void *)block->locations, &block->n_locations, sizeof(void *));
    block->is_cached =
        with_room_in_front(call, block->is_cached, &block->n_is_cached, sizeof *block->is_cached);
    block->storage_types = with_room_in_front(call, block->storage_types, &block->n_storage_types,
                                              sizeof *block->storage_types);
    block->storage_ids = with_room_in_front(call, block->storage_ids, &block->n_storage_ids,
                                            sizeof *block->storage_ids);
    set_location(block, 0, datanode, storage_id, type);
}

Hadoop__LocatedBlock *hadoop_located_block(struct hadoop_call *call, const Pb__LocatedBlock *block)
{
    Hadoop__LocatedBlock *out = hadoop_new(call, &hadoop__located_block__descriptor);
    size_t count = block->n_locations;

    out->block = hadoop_new(call, &hadoop__extended_block__descriptor);
    out->block->pool_id = block->pool;
    out->block->id = block->block->id;
    out->block->stamp = block->block->stamp;
    out->block->has_length = true;
    out->block->length = block->block->length;
    out->offset = block->offset;
    out->is_corrupt = block->is_corrupt;
    out->token = hadoop_new(call, &hadoop__token__descriptor);

    call->active_may_know_more |= count == 0;
    out->n_locations = out->n_is_cached = out->n_storage_types = out->n_storage_ids = count;
    out->locations = (Hadoop__DatanodeInfo **)arena_alloc(&call->arena, count * sizeof(void *));
    out->is_cached = arena_alloc(&call->arena, count * sizeof *out->is_cached);
    out->storage_types = arena_alloc(&call->arena, count * sizeof *out->storage_types);
    out->storage_ids = arena_alloc(&call->arena, count * sizeof *out->storage_ids);
    for (size_t i = 0; i < count; i++) {
        const Pb__Location *location = block->locations[i];
        set_location(out, i, datanode_of(call, location), location->volume,
                     (Hadoop__StorageType)location->medium);
    }
    return out;
}

Hadoop__LocatedBlocks *hadoop_located_blocks(struct hadoop_call *call, const Pb__Inode *inode)
{
    const Pb__Blocks *blocks = inode->blocks;

    if (inode->type != PB__INODE_TYPE__FILE ||
        (blocks == NULL && (inode->length > 0 || inode->content.len > 0)))
        return NULL;
    Hadoop__LocatedBlocks *out = hadoop_new(call, &hadoop__located_blocks__descriptor);
    out->is_open = inode->is_open;
    if (blocks == NULL || blocks->last == NULL)
        return out;

    /* A reader asks a DataNode how long an open block is, and adds that. */
    out->file_length = blocks->last->is_open ? blocks->last->offset : inode->length;
    out->last_is_complete = !blocks->last->is_open;
    out->last_block = hadoop_located_block(call, blocks->last);
    if (long_file_attach(call, out))
        return out;
    out->n_blocks = blocks->n_blocks;
    out->blocks =
        (Hadoop__LocatedBlock **)arena_alloc(&call->arena, out->n_blocks * sizeof(void *));
    for (size_t i = 0; i < out->n_blocks; i++)
        out->blocks[i] = blocks->blocks[i] == blocks->last
                             ? out->last_block
                             : hadoop_located_block(call, blocks->blocks[i]);
    return out;
}
