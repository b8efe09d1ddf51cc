#include "server/operations/locate.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/layout.h"

int client_ip_parse(struct call *call, ProtobufCBinaryData given, struct ip_text *space,
                    const char **ip)
{
    if (given.len >= sizeof space->text)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "%s is no IP address",
                         QUOTED(from_pb(given)));
    *bytes_copy(space->text, from_pb(given)) = '\0';
    *ip = given.len > 0 ? space->text : NULL;
    return 0;
}

static Pb__LocatedBlock *describe_in_pool(struct call *call, const struct pool *pool,
                                          const struct block *block, uint64_t offset)
{
    Pb__LocatedBlock *out = call_new(call, &pb__located_block__descriptor);

    out->block = call_new(call, &pb__block__descriptor);
    out->block->id = block->id;
    out->block->stamp = block->stamp;
    out->block->length = block->length;
    out->pool = to_pb(pool->id);
    out->offset = offset;
    out->is_open = block_is_open(block);
    return out;
}

Pb__LocatedBlock *describe_block(struct call *call, const struct block *block, uint64_t offset)
{
    struct pool pool;

    (void)pool_get(call->view, &pool);
    return describe_in_pool(call, &pool, block, offset);
}

/* A reply is packed before any DataNode is heard again, so this borrows its strings. */
void location_fill(Pb__Location *out, const struct volume *volume)
{
    const struct datanode_address *address = &volume->datanode->address;

    out->datanode = string_to_pb(address->uuid);
    out->volume = string_to_pb(volume->id);
    out->medium = volume->medium;
    out->ip = string_to_pb(address->ip);
    out->host = string_to_pb(address->host_name);
    out->rack = string_to_pb(volume->datanode->rack);
    out->data_port = address->data_port;
    out->ipc_port = address->ipc_port;
    out->http_port = address->info_port;
    out->https_port = address->secure_info_port;
}

void describe_location(struct call *call, const struct volume *volume, Pb__LocatedBlock *block)
{
    location_fill(call_append(call, &pb__location__descriptor, (void *)&block->locations,
                              &block->n_locations),
                  volume);
}

struct locating {
    struct call *call;
    struct pool pool;
    const char *client_ip;
    size_t replicas;
};

static int locate_extent(struct locating *locating, struct extent extent, uint64_t offset,
                         bool is_writing, Pb__LocatedBlock **out)
{
    struct call *call = locating->call;
    struct locations locations;
    struct block block;

    (void)block_get_listed(call->view, extent.block_id, &block);
    /* What a truncation leaves is known, and can be read from the block that is being cut. */
    bool is_open = is_writing && block.source_id == 0;
    if (block.source_id != 0)
        (void)block_get_listed(call->view, block.source_id, &block);
    bool is_sound = datanodes_locate(call->datanodes, &block, locating->client_ip, &locations);
    if (locations.count == 0 && !datanodes_are_heard(call->datanodes))
        return error_set_because(call->err, CAIRN_UNAVAILABLE, CAIRN_NOT_REPLICATED,
                                 "%s has just started, and no DataNode has reported block %" PRIu64
                                 " yet",
                                 call->host->name, block.id);

    block.length = extent.length;
    *out = describe_in_pool(call, &locating->pool, &block, offset);
    (*out)->is_open = is_open;
    (*out)->is_corrupt = !is_sound && locations.count > 0;
    for (size_t i = 0; i < locations.count; i++)
        describe_location(call, locations.items[i].volume, *out);
    locating->replicas += MAX(locations.count, 1U);
    return 0;
}

static int locate_range(struct locating *locating, const struct inode *inode,
                        const Pb__Locate *range, Pb__Blocks *blocks)
{
    struct call *call = locating->call;
    uint64_t room = UINT64_MAX - range->offset;

    if (range->offset >= inode->length)
        return 0;
    struct extents extents = layout_read(
        call->view, inode, range->offset,
        range->offset + (range->length == 0 ? room : MIN(range->length, room)), call->arena);
    blocks->blocks = arena_alloc(call->arena, extents.count * sizeof(Pb__LocatedBlock *));
    for (size_t i = 0; i < extents.count; extents.offset += extents.items[i++].length) {
        Pb__LocatedBlock **out = &blocks->blocks[blocks->n_blocks];
        blocks->more = locating->replicas >= REPLY_REPLICAS && blocks->n_blocks >= 2;
        if (blocks->more)
            break;
        if (blocks->last != NULL && extents.offset == blocks->last->offset &&
            extents.items[i].length == blocks->last->block->length)
            *out = blocks->last;
        else if (extents.items[i].length > 0)
            TRY(locate_extent(locating, extents.items[i], extents.offset, false, out));
        else
            continue;
        blocks->n_blocks++;
    }
    return 0;
}

int locate_blocks(struct call *call, struct sight sight, const struct inode *inode,
                  const Pb__Locate *locate, Pb__Inode *out, size_t *replicas)
{
    struct locating locating = {.call = call};
    struct ip_text ip;
    struct layout layout;

    if (call->datanodes == NULL)
        return CALL_WAIT; /* For the loop, which alone knows where replicas are. */
    TRY(client_ip_parse(call, locate->client_ip, &ip, &locating.client_ip));
    (void)pool_get(call->view, &locating.pool);
    layout_of(inode, &layout);
    if (sight.as_of != 0)
        layout_freeze(call->view, &layout);
    out->blocks = call_new(call, &pb__blocks__descriptor);

    const struct extent *last = layout_last(&layout);
    if (last != NULL)
        TRY(locate_extent(&locating, *last, inode->length - last->length, layout.is_writing,
                          &out->blocks->last));
    TRY(locate_range(&locating, inode, locate, out->blocks));
    *replicas += locating.replicas;
    return 0;
}
