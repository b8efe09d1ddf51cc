/* DatanodeProtocol: what a DataNode says of its replicas. Every node listens. */
#include "server/datanodes/commands.h"
#include "server/datanodes/healer.h"
#include "server/hadoop/datanode_calls.h"
#include "server/hadoop/replica_list.h"

#define SLICE_REPLICAS 1024
#define MAX_BAD_REPLICAS 1024 /* In one call. */

/* How far a report has been read. */
struct bookmark {
    size_t storage, block;
    bool is_in_list;
    struct replica_list list;
    struct full_report report;
};

static struct bookmark *bookmark_of(struct hadoop_call *call)
{
    if (call->state == NULL)
        call->state = memset(ARENA_NEW(&call->arena, struct bookmark), 0, sizeof(struct bookmark));
    return call->state;
}

/* Full reports */

static int open_list(struct hadoop_call *call, struct datanode *datanode,
                     const Hadoop__StorageBlocks *blocks, struct cairn_error *err)
{
    struct volume_news news = volume_news_of(blocks->storage->id, blocks->storage);
    struct bookmark *bookmark = bookmark_of(call);
    struct volume *volume;

    TRY(registry_volume(call->node->datanodes, datanode, &news, &volume, err));
    TRY(report_begin(call->node->datanodes, volume, &bookmark->report, err));
    replica_list_open(&bookmark->list, blocks);
    bookmark->is_in_list = true;
    return 0;
}

static int read_list(struct hadoop_call *call, struct cairn_error *err)
{
    struct bookmark *bookmark = bookmark_of(call);
    struct reported replicas[SLICE_REPLICAS];
    size_t count = SLICE_REPLICAS;

    TRY(replica_list_take(&bookmark->list, replicas, &count, err));
    TRY(report_add(call->node->datanodes, &bookmark->report, replicas, count, err));
    if (count == SLICE_REPLICAS)
        return 0;
    bookmark->is_in_list = false;
    bookmark->storage++;
    return report_end(call->node->datanodes, &bookmark->report, err);
}

/* A lease only paces reports, so one that comes without a lease is taken too. */
static int take_full_report(struct hadoop_call *call)
{
    const Hadoop__FullReportRequest *request = call->request;
    struct bookmark *bookmark = bookmark_of(call);
    struct datanode *datanode = NULL;
    struct cairn_error err;

    if (!bookmark->is_in_list) {
        TRY(datanode_call_check_pool(call, request->pool_id));
        TRY(datanode_call_sender(call, request->registration, &datanode));
        if (datanode == NULL) {
            ((Hadoop__FullReportResponse *)call->response)->command =
                datanode_call_ask_to_register(call);
            return HADOOP_ANSWERED;
        }
        if (bookmark->storage == request->n_storages) {
            if (request->part == NULL || (int64_t)request->part->index + 1 >= request->part->count)
                reports_return_lease(call->node->datanodes, datanode);
            return HADOOP_ANSWERED;
        }
        if (open_list(call, datanode, request->storages[bookmark->storage], &err) != 0)
            return datanode_call_fail(call, &err);
    }
    return read_list(call, &err) == 0 ? HADOOP_AGAIN : datanode_call_fail(call, &err);
}

/* Incremental reports */

static int note_block(struct datanodes *datanodes, struct volume *volume,
                      const Hadoop__BlockNews *news, struct cairn_error *err)
{
    const Hadoop__Block *block = news->block;
    struct reported replica = {block->id, block->stamp, block->length, STATE_FINALIZED};

    switch (news->kind) {
    case HADOOP__BLOCK_NEWS__KIND__DELETED:
        reports_note_deletion(datanodes, volume, block->id, block->stamp);
        return 0;
    case HADOOP__BLOCK_NEWS__KIND__RECEIVING:
        replica.state = STATE_BEING_WRITTEN;
        replica.length = 0; /* It gives the length that it expects. */
        return reports_note_replica(datanodes, volume, &replica, err);
    case HADOOP__BLOCK_NEWS__KIND__RECEIVED: {
        const struct datanode *origin = datanodes_find(datanodes, from_pb(news->moved_from));
        if (origin != NULL)
            healer_note_hint(datanodes_healer(datanodes), block->id, origin);
        return reports_note_replica(datanodes, volume, &replica, err);
    }
    default:
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a block's status, %d, is unknown",
                         (int)news->kind);
    }
}

static int read_news(struct hadoop_call *call, struct datanode *datanode, struct cairn_error *err)
{
    const Hadoop__BlockNewsRequest *request = call->request;
    struct bookmark *at = bookmark_of(call);

    for (size_t steps = 0; at->storage < request->n_storages; at->storage++, at->block = 0) {
        const Hadoop__StorageNews *storage = request->storages[at->storage];
        struct volume_news news = volume_news_of(storage->id, storage->storage);
        struct volume *volume;

        if (++steps > SLICE_REPLICAS)
            return 0;
        TRY(registry_volume(call->node->datanodes, datanode, &news, &volume, err));
        for (; at->block < storage->n_blocks; at->block++) {
            if (++steps > SLICE_REPLICAS)
                return 0;
            TRY(note_block(call->node->datanodes, volume, storage->blocks[at->block], err));
        }
    }
    return 0;
}

static int take_news(struct hadoop_call *call)
{
    const Hadoop__BlockNewsRequest *request = call->request;
    struct datanode *datanode;
    struct cairn_error err;

    TRY(datanode_call_check_pool(call, request->pool_id));
    TRY(datanode_call_sender(call, request->registration, &datanode));
    if (datanode == NULL)
        return hadoop_throw(call, IO_EXCEPTION, "the DataNode has to register first");
    reports_overtake(datanode);
    if (read_news(call, datanode, &err) != 0)
        return datanode_call_fail(call, &err);
    return bookmark_of(call)->storage < request->n_storages ? HADOOP_AGAIN : HADOOP_ANSWERED;
}

/* Bad replicas */

static int take_bad_replicas(struct hadoop_call *call)
{
    const Hadoop__BadNewsRequest *request = call->request;
    struct datanodes *datanodes = call->node->datanodes;
    size_t count = request->n_blocks;

    for (size_t i = 0; i < request->n_blocks; i++)
        count += request->blocks[i]->n_locations;
    if (count > MAX_BAD_REPLICAS)
        return hadoop_throw(call, IO_EXCEPTION, "one call may name %d blocks and replicas at most",
                            MAX_BAD_REPLICAS);
    for (size_t i = 0; i < request->n_blocks; i++) {
        const Hadoop__LocatedBlock *bad = request->blocks[i];

        TRY(datanode_call_check_pool(call, bad->block->pool_id));
        for (size_t j = 0; j < bad->n_locations; j++) {
            const struct datanode *datanode =
                datanodes_find(datanodes, from_pb(bad->locations[j]->id->uuid));
            if (datanode != NULL)
                datanodes_mark_corrupt(datanodes, bad->block->id, bad->block->stamp, datanode);
        }
    }
    return HADOOP_ANSWERED;
}

/* The end of a recovery */

/* Their own DataNodes report them too, but perhaps only after the first reader has come. */
static int note_recovered_replicas(struct hadoop_call *call, uint64_t block_id,
                                   struct cairn_error *err)
{
    const Hadoop__RecoveredRequest *request = call->request;
    struct datanodes *datanodes = call->node->datanodes;
    size_t count = MIN(MIN(request->n_datanodes, request->n_storage_ids), MAX_LOCATIONS);
    struct reported replica = {block_id, request->stamp, request->length, STATE_FINALIZED};

    for (size_t i = 0; i < count; i++) {
        const struct datanode *datanode =
            datanodes_find(datanodes, from_pb(request->datanodes[i]->uuid));
        struct volume *volume =
            datanode != NULL ? datanode_find_volume(datanode, from_pb(request->storage_ids[i]))
                             : NULL;
        if (volume != NULL)
            TRY(reports_note_replica(datanodes, volume, &replica, err));
    }
    return 0;
}

static int confirm_empty(struct hadoop_call *call)
{
    const Hadoop__ExtendedBlock *block = ((const Hadoop__RecoveredRequest *)call->request)->block;
    struct host *host = call->node->host;
    struct cairn_error err;

    int rc =
        reports_check_empty(call->node->datanodes, block->id, block->stamp, call->started_ms, &err);
    if (rc == CAIRN_UNAVAILABLE &&
        host->now_ms(host) < call->started_ms + call->config->hadoop.stale_after_ms)
        return HADOOP_WAIT;
    return rc == 0 ? 0 : datanode_call_fail(call, &err);
}

static int end_recovery(struct hadoop_call *call)
{
    const Hadoop__RecoveredRequest *request = call->request;
    uint64_t id = reports_recovered_id(call->node->datanodes, request->block->id, request->stamp);
    struct cairn_error err;

    TRY(datanode_call_check_pool(call, request->block->pool_id));
    if (request->discards)
        TRY(confirm_empty(call));
    else if (id != 0 && note_recovered_replicas(call, id, &err) != 0)
        return datanode_call_fail(call, &err);

    Pb__EndRecoveryRequest *end = hadoop_prepare(call, PB__REQUEST__OPERATION_END_RECOVERY);
    end->block = hadoop_new(call, &pb__block__descriptor);
    end->block->id = id != 0 ? id : request->block->id;
    end->block->stamp = request->stamp;
    end->block->length = request->length;
    end->discard = request->discards;
    call->acts_as_superuser = true;
    return HADOOP_ASK;
}

static const struct hadoop_method rows[] = {
    {"blockReport", HADOOP_MESSAGES(full_report), .begin = take_full_report},
    {"blockReceivedAndDeleted", HADOOP_TYPES(block_news_request, empty), .begin = take_news},
    {"reportBadBlocks", HADOOP_TYPES(bad_news_request, empty), .begin = take_bad_replicas},
    {"commitBlockSynchronization", HADOOP_TYPES(recovered_request, empty), .begin = end_recovery},
};

const struct hadoop_table hadoop_block_reports_table = {HADOOP_DATANODE_PROTOCOL, rows,
                                                        COUNT_OF(rows)};
