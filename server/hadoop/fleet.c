/* ClientProtocol's methods about DataNodes and the health of blocks. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "fleet.pb-c.h"
#include "server/hadoop/rows.h"

#define OPERATION(name) PB__REQUEST__OPERATION_##name
#define COOKIE_SIZE sizeof "18446744073709551615"

/* A reply does not outlast the next request. */
static ProtobufCBinaryData keep(struct hadoop_call *call, ProtobufCBinaryData text)
{
    return to_pb(arena_copy(&call->arena, from_pb(text)));
}

/* Totals */

static int ask_for_summary(struct hadoop_call *call)
{
    Pb__ListDatanodesRequest *list = hadoop_prepare(call, OPERATION(LIST_DATANODES));

    list->summary_only = true;
    return HADOOP_ASK;
}

static int answer_fs_stats(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Pb__DatanodeSummary *summary = reply->datanodes->summary;
    Hadoop__FsStatsResponse *response = call->response;

    response->capacity_bytes = summary->usage->capacity;
    response->used_bytes = summary->usage->used;
    response->remaining_bytes = summary->usage->remaining;
    response->under_replicated = summary->troubles->under_replicated;
    response->corrupt = summary->troubles->corrupt;
    response->missing = summary->troubles->missing;
    response->missing_unreplicated = summary->missing_unreplicated;
    response->pending_deletions = summary->pending_deletions;
    return HADOOP_ANSWERED;
}

static int answer_replicated_stats(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Pb__DatanodeSummary *summary = reply->datanodes->summary;
    Hadoop__ReplicatedStatsResponse *response = call->response;

    response->under_replicated = summary->troubles->under_replicated;
    response->corrupt = summary->troubles->corrupt;
    response->missing = summary->troubles->missing;
    response->missing_unreplicated = summary->missing_unreplicated;
    response->pending_deletions = summary->pending_deletions;
    response->endangered = summary->troubles->endangered;
    return HADOOP_ANSWERED;
}

/* DataNodes */

static bool is_of_type(const Pb__DatanodeStatus *status, Hadoop__DatanodeReportRequest__Type type)
{
    switch (type) {
    case HADOOP__DATANODE_REPORT_REQUEST__TYPE__ALL:
        return true;
    case HADOOP__DATANODE_REPORT_REQUEST__TYPE__LIVE:
        return status->is_live;
    case HADOOP__DATANODE_REPORT_REQUEST__TYPE__DEAD:
        return !status->is_live;
    case HADOOP__DATANODE_REPORT_REQUEST__TYPE__DECOMMISSIONING:
        return status->service == PB__DATANODE_STATUS__SERVICE__DECOMMISSIONING;
    default:
        return false;
    }
}

#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

static void describe_datanode(struct hadoop_call *call, const Pb__DatanodeStatus *status,
                              Hadoop__DatanodeInfo *info)
{
    Hadoop__DatanodeId *id = info->id = hadoop_new(call, &hadoop__datanode_id__descriptor);

    id->ip = keep(call, status->ip);
    id->host = keep(call, status->host);
    id->uuid = keep(call, status->id);
    id->transfer_port = status->transfer_port;
    id->http_port = status->http_port;
    id->ipc_port = status->ipc_port;
    SET(id, https_port, status->https_port);
    SET(info, capacity_bytes, status->usage->capacity);
    SET(info, used_bytes, status->usage->used);
    SET(info, remaining_bytes, status->usage->remaining);
    SET(info, pool_used_bytes, status->usage->pool_used);
    SET(info, other_used_bytes, status->usage->other_used);
    SET(info, heard_ms, status->heard_ms);
    SET(info, reported_ms, status->reported_ms);
    SET(info, transfers, status->connections);
    SET(info, blocks, (uint32_t)MIN(status->replicas, INT32_MAX));
    SET(info, admin_state, (Hadoop__DatanodeInfo__AdminState)status->service);
    if (status->rack.len > 0)
        SET(info, rack, keep(call, status->rack));
}

static void describe_storage(struct hadoop_call *call, const Pb__StorageStatus *status,
                             Hadoop__StorageReport *report)
{
    Hadoop__Storage *storage = report->storage = hadoop_new(call, &hadoop__storage__descriptor);

    report->id = storage->id = keep(call, status->id);
    SET(storage, type, (Hadoop__StorageType)status->type);
    if (status->is_read_only)
        SET(storage, state, HADOOP__STORAGE__STATE__READ_ONLY_SHARED);
    SET(report, capacity_bytes, status->usage->capacity);
    SET(report, used_bytes, status->usage->used);
    SET(report, remaining_bytes, status->usage->remaining);
    SET(report, pool_used_bytes, status->usage->pool_used);
    SET(report, other_used_bytes, status->usage->other_used);
}

static bool wants_storages(const struct hadoop_call *call)
{
    return call->method->response == &hadoop__storage_report_response__descriptor;
}

static void add_datanode(struct hadoop_call *call, const Pb__DatanodeStatus *status)
{
    Hadoop__DatanodeInfos *infos = call->response;
    Hadoop__StorageReportResponse *reports = call->response;

    if (!wants_storages(call)) {
        describe_datanode(call, status,
                          hadoop_append(call, &hadoop__datanode_info__descriptor, &infos->datanodes,
                                        &infos->n_datanodes));
        return;
    }
    Hadoop__DatanodeStorages *report = hadoop_append(call, &hadoop__datanode_storages__descriptor,
                                                     &reports->datanodes, &reports->n_datanodes);
    report->datanode = hadoop_new(call, &hadoop__datanode_info__descriptor);
    describe_datanode(call, status, report->datanode);
    for (size_t i = 0; i < status->n_storages; i++)
        describe_storage(call, status->storages[i],
                         hadoop_append(call, &hadoop__storage_report__descriptor, &report->storages,
                                       &report->n_storages));
}

static int ask_for_datanodes_after(struct hadoop_call *call, ProtobufCBinaryData id)
{
    Pb__ListDatanodesRequest *list = hadoop_prepare(call, OPERATION(LIST_DATANODES));

    list->with_storages = wants_storages(call);
    list->start_after = id;
    return HADOOP_ASK;
}

static int begin_report(struct hadoop_call *call)
{
    return ask_for_datanodes_after(call, string_to_pb(""));
}

static int answer_report(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Hadoop__DatanodeReportRequest *request = call->request;
    const Pb__Datanodes *page = reply->datanodes;

    for (size_t i = 0; i < page->n_datanodes; i++)
        if (is_of_type(page->datanodes[i], request->type))
            add_datanode(call, page->datanodes[i]);
    if (!page->more)
        return HADOOP_ANSWERED;
    return ask_for_datanodes_after(call, keep(call, page->datanodes[page->n_datanodes - 1]->id));
}

/* Succeeding would tell an operator that the DataNodes in their file are being emptied. */
static int refuse_refresh_nodes(struct hadoop_call *call)
{
    return hadoop_throw(call, UNSUPPORTED_OPERATION_EXCEPTION,
                        "refreshNodes: Cairn reads no dfs.hosts or dfs.hosts.exclude file; use "
                        "`cairn admin datanodes decommission`");
}

static int begin_set_bandwidth(struct hadoop_call *call)
{
    const Hadoop__BandwidthRequest *request = call->request;
    Pb__SetBalancerBandwidthRequest *set = hadoop_prepare(call, OPERATION(SET_BALANCER_BANDWIDTH));

    set->bytes_per_second = (uint64_t)request->bytes_per_second;
    return HADOOP_ASK;
}

/* Blocks */

static int begin_report_bad_blocks(struct hadoop_call *call)
{
    const Hadoop__BadReplicasRequest *request = call->request;
    Pb__ReportBadReplicasRequest *report = hadoop_prepare(call, OPERATION(REPORT_BAD_REPLICAS));

    for (size_t i = 0; i < request->n_blocks; i++) {
        const Hadoop__LocatedBlock *located = request->blocks[i];

        for (size_t j = 0; j < located->n_locations; j++) {
            Pb__BadReplica *replica = hadoop_append(call, &pb__bad_replica__descriptor,
                                                    &report->replicas, &report->n_replicas);
            replica->block_id = located->block->id;
            replica->stamp = located->block->stamp;
            replica->datanode = located->locations[j]->id->uuid;
        }
    }
    return HADOOP_ASK;
}

static int ask_for_missing_after(struct hadoop_call *call, uint64_t block_id)
{
    const Hadoop__CorruptFilesRequest *request = call->request;
    Pb__ListMissingBlocksRequest *list = hadoop_prepare(call, OPERATION(LIST_MISSING_BLOCKS));

    list->path = request->path;
    list->start_after = block_id;
    return HADOOP_ASK;
}

/* The cookie is the id of the last block that has been looked at. */
static int begin_list_corrupt(struct hadoop_call *call)
{
    const Hadoop__CorruptFilesRequest *request = call->request;
    struct bytes cookie = arena_copy(&call->arena, from_pb(request->cookie));
    uint64_t block_id = 0;

    if (cookie.size > 0 &&
        !(text_is_valid(cookie) && text_to_number((const char *)cookie.data, &block_id)))
        return hadoop_throw(call, ILLEGAL_ARGUMENT_EXCEPTION, "%s is no cookie of this method",
                            QUOTED(cookie));
    return ask_for_missing_after(call, block_id);
}

/* A client stops at the first response that is empty. */
static int answer_list_corrupt(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Pb__MissingBlocks *page = reply->missing_blocks;
    Hadoop__CorruptFilesResponse *response = call->response;
    Hadoop__CorruptFiles *files = hadoop_new(call, &hadoop__corrupt_files__descriptor);
    char *cookie = arena_alloc(&call->arena, COOKIE_SIZE);

    files->paths = arena_alloc(&call->arena, page->n_blocks * sizeof *files->paths);
    for (size_t i = 0; i < page->n_blocks; i++)
        if (page->blocks[i]->path.len > 0)
            files->paths[files->n_paths++] = page->blocks[i]->path;
    if (files->n_paths == 0 && page->resume != 0)
        return ask_for_missing_after(call, page->resume);
    (void)snprintf(cookie, COOKIE_SIZE, "%" PRIu64, page->resume != 0 ? page->resume : UINT64_MAX);
    files->cookie = string_to_pb(cookie);
    response->files = files;
    return HADOOP_ANSWERED;
}

static int ask_for_open_files_after(struct hadoop_call *call, uint64_t inode_id)
{
    const Hadoop__OpenFilesRequest *request = call->request;
    Pb__ListOpenFilesRequest *list = hadoop_prepare(call, OPERATION(LIST_OPEN_FILES));

    list->path = request->path.len > 0 ? request->path : string_to_pb("/");
    list->start_after = inode_id;
    list->blocking_decommission = request->n_types > 0;
    for (size_t i = 0; i < request->n_types; i++)
        list->blocking_decommission &= request->types[i] != HADOOP__OPEN_FILES_REQUEST__TYPE__ALL;
    return HADOOP_ASK;
}

static int begin_list_open_files(struct hadoop_call *call)
{
    const Hadoop__OpenFilesRequest *request = call->request;

    return ask_for_open_files_after(call, (uint64_t)MAX(request->after_id, 0));
}

/* A lease does not record its holder's machine. */
static int answer_list_open_files(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Pb__OpenFiles *page = reply->open_files;
    Hadoop__OpenFilesResponse *response = call->response;

    if (page->n_files == 0 && page->resume != 0)
        return ask_for_open_files_after(call, page->resume);
    for (size_t i = 0; i < page->n_files; i++) {
        Hadoop__OpenFile *file = hadoop_append(call, &hadoop__open_file__descriptor,
                                               &response->files, &response->n_files);
        file->id = (int64_t)page->files[i]->inode_id;
        file->path = page->files[i]->path;
        file->holder = page->files[i]->holder;
    }
    response->has_more = page->resume != 0;
    return HADOOP_ANSWERED;
}

static const struct hadoop_method rows[] = {
    {"getFsStats", HADOOP_TYPES(empty, fs_stats_response), .begin = ask_for_summary,
     .answer = answer_fs_stats},
    {"getFsReplicatedBlockStats", HADOOP_TYPES(empty, replicated_stats_response),
     .begin = ask_for_summary, .answer = answer_replicated_stats},
    /* No block is erasure-coded, and no DataNode's speed is tracked. */
    {"getFsECBlockGroupStats", HADOOP_TYPES(empty, coded_stats_response),
     .begin = hadoop_answer_empty},
    {"getSlowDatanodeReport", HADOOP_TYPES(empty, datanode_infos), .begin = hadoop_answer_empty},
    {"getDatanodeReport", HADOOP_TYPES(datanode_report_request, datanode_infos),
     .begin = begin_report, .answer = answer_report},
    {"getDatanodeStorageReport", HADOOP_TYPES(datanode_report_request, storage_report_response),
     .begin = begin_report, .answer = answer_report},
    {"refreshNodes", HADOOP_TYPES(empty, empty), .begin = refuse_refresh_nodes},
    {"setBalancerBandwidth", HADOOP_TYPES(bandwidth_request, empty), .begin = begin_set_bandwidth},
    {"reportBadBlocks", HADOOP_TYPES(bad_replicas_request, empty),
     .begin = begin_report_bad_blocks},
    {"listCorruptFileBlocks", HADOOP_MESSAGES(corrupt_files), .begin = begin_list_corrupt,
     .answer = answer_list_corrupt},
    {"listOpenFiles", HADOOP_MESSAGES(open_files), .begin = begin_list_open_files,
     .answer = answer_list_open_files},
};

const struct hadoop_table hadoop_fleet_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
