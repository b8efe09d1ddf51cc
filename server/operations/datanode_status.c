#include "server/operations/datanode_status.h"

#include "proto/message.h"
#include "server/datanodes/commands.h"
#include "server/datanodes/healer.h"
#include "server/namespace/datanode_rows.h"

static struct known_datanode known_of(const struct datanode *datanode)
{
    return (struct known_datanode){
        .id = bytes_of_string(datanode->address.uuid),
        .host = datanode->address.host_name,
        .ip = datanode->address.ip,
        .port = datanode->address.data_port,
        .registered = datanode,
    };
}

static struct known_datanode known_by_row(const Edit__Departure *row, struct arena *arena)
{
    return (struct known_datanode){
        .id = from_pb(row->id),
        .host = (const char *)arena_copy(arena, from_pb(row->host)).data,
        .ip = (const char *)arena_copy(arena, from_pb(row->ip)).data,
        .port = (uint16_t)row->port,
        .departure = row,
    };
}

size_t datanodes_gather(struct call *call, struct known_datanode **all)
{
    Edit__Departure *rows[MAX_DEPARTURES];
    size_t limit = datanodes_index_limit(call->datanodes);
    size_t row_count = departures_get(call->view, call->arena, rows);
    struct known_datanode *known = arena_alloc(call->arena, (limit + row_count) * sizeof *known);
    size_t end = limit;
    size_t count = 0;

    for (size_t i = 0; i < limit; i++) {
        const struct datanode *datanode = datanodes_at(call->datanodes, i);

        known[i] = datanode != NULL ? known_of(datanode) : (struct known_datanode){0};
    }
    for (size_t i = 0; i < row_count; i++) {
        const Edit__Departure *row = rows[i];
        const struct datanode *datanode = datanodes_find(call->datanodes, from_pb(row->id));

        if (datanode != NULL)
            known[datanode->index].departure = row;
        else
            known[end++] = known_by_row(row, call->arena);
    }
    for (size_t i = 0; i < end; i++)
        if (known[i].registered != NULL || known[i].departure != NULL)
            known[count++] = known[i];
    *all = known;
    return count;
}

static bool is_live(const struct known_datanode *known)
{
    return known->registered != NULL && known->registered->liveness != DATANODE_DEAD;
}

static Pb__DatanodeStatus__Service service_of(const struct known_datanode *known)
{
    if (known->departure == NULL)
        return PB__DATANODE_STATUS__SERVICE__IN_SERVICE;
    return known->departure->is_complete ? PB__DATANODE_STATUS__SERVICE__DECOMMISSIONED
                                         : PB__DATANODE_STATUS__SERVICE__DECOMMISSIONING;
}

static void add_capacity(Pb__DiskUsage *usage, const struct capacity *capacity)
{
    usage->capacity += capacity->total_bytes;
    usage->used += capacity->used_bytes;
    usage->pool_used += capacity->pool_bytes;
    usage->other_used += capacity->other_bytes;
    usage->remaining += capacity->free_bytes;
}

static void add_replicas(const struct datanode *datanode, uint64_t *replicas, uint64_t *unknown)
{
    for (size_t i = 0; i < datanode->volume_count; i++) {
        *replicas += datanode->volumes[i]->replica_count;
        *unknown += datanode->volumes[i]->doubted_count;
    }
}

Pb__BlockTroubles *troubles_describe(struct call *call, const struct troubles *troubles)
{
    Pb__BlockTroubles *out = call_new(call, &pb__block_troubles__descriptor);

    out->missing = troubles->of[TROUBLE_MISSING];
    out->corrupt = troubles->of[TROUBLE_CORRUPT];
    out->under_replicated = troubles->of[TROUBLE_UNDER_REPLICATED];
    out->endangered = troubles->of[TROUBLE_ENDANGERED];
    out->misplaced = troubles->of[TROUBLE_MISPLACED];
    out->over_replicated = troubles->of[TROUBLE_OVER_REPLICATED];
    return out;
}

static void add_to_summary(Pb__DatanodeSummary *summary, const struct known_datanode *known)
{
    const struct datanode *datanode = known->registered;

    if (service_of(known) == PB__DATANODE_STATUS__SERVICE__DECOMMISSIONED) {
        summary->decommissioned++;
        return;
    }
    summary->decommissioning += known->departure != NULL;
    if (!is_live(known)) {
        summary->dead++;
        return;
    }
    summary->live++;
    summary->failed_volumes += datanode->load.failed_volumes;
    summary->pending_deletions += commands_waiting_deletions(datanode);
    add_replicas(datanode, &summary->replicas, &summary->unknown_replicas);
    if (known->departure == NULL)
        add_capacity(summary->usage, &datanode->capacity);
}

Pb__DatanodeSummary *datanodes_summarize(struct call *call)
{
    Pb__DatanodeSummary *summary = call_new(call, &pb__datanode_summary__descriptor);
    struct healer_figures healing = healer_figures(datanodes_healer(call->datanodes));
    struct known_datanode *all;
    size_t count = datanodes_gather(call, &all);

    summary->usage = call_new(call, &pb__disk_usage__descriptor);
    for (size_t i = 0; i < count; i++)
        add_to_summary(summary, &all[i]);
    summary->deletion_is_agreed = deletion_is_agreed(call->view, call->cluster_id);
    summary->has_surveyed = healing.has_surveyed;
    summary->troubles = troubles_describe(call, &healing.troubles);
    summary->missing_unreplicated = healing.troubles.of[TROUBLE_MISSING_UNREPLICATED];
    summary->transfers = healing.transfers;
    return summary;
}

static ProtobufCBinaryData copy_text(struct call *call, struct bytes text)
{
    return to_pb(arena_copy(call->arena, text));
}

static uint64_t on_wall_clock(struct host *host, uint64_t time_ms)
{
    return time_ms == 0 ? 0 : host->wall_ms(host) - (host->now_ms(host) - time_ms);
}

static void describe_volume(struct call *call, const struct volume *volume,
                            Pb__StorageStatus *status)
{
    status->id = copy_text(call, bytes_of_string(volume->id));
    status->type = volume->medium;
    status->is_read_only = volume->is_read_only;
    status->is_stale = !volume->is_fresh;
    status->replicas = volume->replica_count;
    status->usage = call_new(call, &pb__disk_usage__descriptor);
    add_capacity(status->usage, &volume->capacity);
}

void datanode_describe(struct call *call, const struct known_datanode *known, bool with_storages,
                       Pb__DatanodeStatus *status)
{
    const struct datanode *datanode = known->registered;

    status->id = copy_text(call, known->id);
    status->host = copy_text(call, bytes_of_string(known->host));
    status->ip = copy_text(call, bytes_of_string(known->ip));
    status->transfer_port = known->port;
    status->is_live = is_live(known);
    status->service = service_of(known);
    status->usage = call_new(call, &pb__disk_usage__descriptor);
    if (datanode == NULL)
        return;
    status->http_port = datanode->address.info_port;
    status->https_port = datanode->address.secure_info_port;
    status->ipc_port = datanode->address.ipc_port;
    status->rack = copy_text(call, bytes_of_string(datanode->rack));
    status->version = copy_text(call, bytes_of_string(datanode->version));
    status->heard_ms = on_wall_clock(call->host, datanode->heard_ms);
    status->reported_ms = on_wall_clock(call->host, datanode->reported_ms);
    if (!status->is_live)
        return;
    status->connections = datanode->load.streams;
    status->failed_volumes = datanode->load.failed_volumes;
    status->unsafe_blocks = healer_unsafe_blocks(datanodes_healer(call->datanodes), known->id);
    add_capacity(status->usage, &datanode->capacity);
    add_replicas(datanode, &status->replicas, &status->unknown_replicas);
    for (size_t i = 0; with_storages && i < datanode->volume_count; i++)
        describe_volume(call, datanode->volumes[i],
                        call_append(call, &pb__storage_status__descriptor, &status->storages,
                                    &status->n_storages));
}
