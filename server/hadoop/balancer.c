/* NamenodeProtocol, for Hadoop's balancer. That picks the moves and the DataNodes make them; the
 * healer then deletes the replica that was moved away. */
#include "balancer.pb-c.h"
#include "base/text.h"
#include "server/datanodes/movable.h"
#include "server/hadoop/datanode_calls.h"

/* The balancer asks again for as long as it gets any. */
#define MAX_REPLICAS 3000
#define MAX_LOOKS 2000000
#define SLICE_LOOKS 3000

struct selection {
    struct movable_search search;
    uint64_t bytes;
    size_t replicas;
};

static void add_block(struct hadoop_call *call, struct selection *selection,
                      const struct block *block)
{
    Hadoop__MovableBlocks *list = ((Hadoop__MovableResponse *)call->response)->list;
    Hadoop__MovableBlock *out =
        hadoop_append(call, &hadoop__movable_block__descriptor, &list->blocks, &list->n_blocks);
    struct locations replicas;

    (void)datanodes_locate(call->node->datanodes, block, NULL, &replicas);
    out->block = hadoop_new(call, &hadoop__block__descriptor);
    out->block->id = block->id;
    out->block->stamp = block->stamp;
    out->block->has_length = true;
    out->block->length = block->length;
    out->n_datanodes = out->n_storage_ids = out->n_storage_types = replicas.count;
    out->datanodes = arena_alloc(&call->arena, replicas.count * sizeof *out->datanodes);
    out->storage_ids = arena_alloc(&call->arena, replicas.count * sizeof *out->storage_ids);
    out->storage_types = arena_alloc(&call->arena, replicas.count * sizeof *out->storage_types);
    for (size_t i = 0; i < replicas.count; i++) {
        const struct volume *volume = replicas.items[i].volume;

        out->datanodes[i] = HADOOP_JOIN(call, bytes_of_string(volume->datanode->address.uuid));
        out->storage_ids[i] = HADOOP_JOIN(call, bytes_of_string(volume->id));
        out->storage_types[i] = (Hadoop__StorageType)volume->medium;
    }
    selection->bytes += block->length;
    selection->replicas += replicas.count;
}

static struct selection *begin_selection(struct hadoop_call *call)
{
    const Hadoop__MovableRequest *request = call->request;
    struct selection *selection = call->state = ARENA_NEW(&call->arena, struct selection);

    *selection = (struct selection){.search.min_length = request->min_length};
    if (request->has_storage_type)
        selection->search.medium = (enum medium)request->storage_type;
    ((Hadoop__MovableResponse *)call->response)->list =
        hadoop_new(call, &hadoop__movable_blocks__descriptor);
    return selection;
}

static int list_movable(struct hadoop_call *call)
{
    const Hadoop__MovableRequest *request = call->request;
    struct node *node = call->node;
    size_t budget = SLICE_LOOKS;
    struct block block;

    TRY(hadoop_require_active(call));
    TRY(hadoop_require_superuser(call));
    struct datanode *datanode = datanodes_find(node->datanodes, from_pb(request->datanode->uuid));
    if (datanode == NULL)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION, "no DataNode is known as %s",
                            QUOTED(from_pb(request->datanode->uuid)));
    struct selection *selection = call->state != NULL ? call->state : begin_selection(call);
    struct view view = store_view(node->storage.store, node_readable_txid(node));

    while (selection->bytes < request->bytes && selection->replicas < MAX_REPLICAS &&
           selection->search.looks < MAX_LOOKS && !selection->search.is_over) {
        if (budget == 0)
            return HADOOP_AGAIN;
        if (movable_next(node->datanodes, view, datanode, &selection->search, &budget, &block))
            add_block(call, selection, &block);
    }
    return HADOOP_ANSWERED;
}

/* Block tokens are off. */
static int tell_keys(struct hadoop_call *call)
{
    Hadoop__BlockKeys *keys = hadoop_new(call, &hadoop__block_keys__descriptor);

    keys->current = hadoop_new(call, &hadoop__block_key__descriptor);
    ((Hadoop__BlockKeysResponse *)call->response)->keys = keys;
    return hadoop_answer_empty_to_superuser(call);
}

static int tell_finalized(struct hadoop_call *call)
{
    ((Hadoop__Verdict *)call->response)->result = true;
    return hadoop_answer_empty_to_superuser(call);
}

static const struct hadoop_method rows[] = {
    {"versionRequest", HADOOP_TYPES(empty, version_response), .begin = datanode_call_tell_version},
    {"getBlockKeys", HADOOP_TYPES(empty, block_keys_response), .begin = tell_keys},
    {"isUpgradeFinalized", HADOOP_TYPES(empty, verdict), .begin = tell_finalized},
    {"getBlocks", HADOOP_MESSAGES(movable), .begin = list_movable},
};

const struct hadoop_table hadoop_balancer_table = {HADOOP_NAMENODE_PROTOCOL, rows, COUNT_OF(rows)};
