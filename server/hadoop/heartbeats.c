/* DatanodeProtocol: a DataNode's handshake and heartbeats, and the commands that it is sent. */
#include "base/logger.h"
#include "base/text.h"
#include "server/datanodes/commands.h"
#include "server/datanodes/reports.h"
#include "server/hadoop/datanode_calls.h"
#include "server/hadoop/located.h"
#include "server/operations/locate.h"

/* The release of Hadoop whose NameNode this stands in for, and its layout. */
#define HADOOP_VERSION "3.4.1"
#define LAYOUT_VERSION ((uint32_t)-67)
#define TAKES_BUFFERS 1
#define FATAL_DISK_ERROR 3

/* An active stays one while its lease has lapsed. A DataNode that was told otherwise would obey it
 * again only at a higher txid, which an idle cluster never reaches. */
static Hadoop__NodeRole role_of(const struct node *node)
{
    return node->is_leading           ? HADOOP__NODE_ROLE__ROLE_IS_ACTIVE
           : hadoop_is_observer(node) ? HADOOP__NODE_ROLE__ROLE_IS_OBSERVER
                                      : HADOOP__NODE_ROLE__ROLE_IS_STANDBY;
}

int datanode_call_tell_version(struct hadoop_call *call)
{
    Hadoop__PoolInfo *info = hadoop_new(call, &hadoop__pool_info__descriptor);
    struct pool pool;

    TRY(datanode_call_pool(call, &pool));
    info->build = string_to_pb("cairn");
    info->pool_id = to_pb(pool.id);
    info->version = string_to_pb(HADOOP_VERSION);
    info->capabilities = TAKES_BUFFERS;
    info->role = role_of(call->node);
    info->identity = hadoop_new(call, &hadoop__pool_identity__descriptor);
    info->identity->layout_version = LAYOUT_VERSION;
    info->identity->namespace_id = (uint32_t)pool.namespace_id;
    info->identity->cluster_id = to_pb(pool.cluster_id);
    info->identity->created_ms = pool.created_ms;
    ((Hadoop__VersionResponse *)call->response)->info = info;
    return HADOOP_ANSWERED;
}

/* Registering */

static int read_text(struct hadoop_call *call, const char *what, ProtobufCBinaryData text, char *to,
                     size_t size)
{
    if (text.len == 0 || !datanode_text_fits(from_pb(text), size))
        return hadoop_throw(call, IO_EXCEPTION,
                            "the DataNode's %s, %s, is not 1 to %zu bytes of printable ASCII", what,
                            QUOTED(from_pb(text)), size - 1);
    *bytes_copy(to, from_pb(text)) = '\0';
    return 0;
}

static int read_address(struct hadoop_call *call, const Hadoop__DatanodeId *id,
                        struct datanode_address *address)
{
    if ((id->transfer_port | id->http_port | id->https_port | id->ipc_port) > UINT16_MAX)
        return hadoop_throw(call, IO_EXCEPTION, "one of the DataNode's ports is above 65535");
    *address = (struct datanode_address){.data_port = (uint16_t)id->transfer_port,
                                         .info_port = (uint16_t)id->http_port,
                                         .secure_info_port = (uint16_t)id->https_port,
                                         .ipc_port = (uint16_t)id->ipc_port};
    TRY(read_text(call, "address", hadoop_client_ip(call), address->ip, sizeof address->ip));
    TRY(read_text(call, "UUID", id->uuid, address->uuid, sizeof address->uuid));
    return read_text(call, "host name", id->host, address->host_name, sizeof address->host_name);
}

static int register_datanode(struct hadoop_call *call)
{
    const Hadoop__Registration *asked = ((const Hadoop__Enrolment *)call->request)->registration;
    struct datanode_address address;
    char version[DATANODE_ID_SIZE];
    struct datanode *datanode;
    struct cairn_error err;
    struct pool pool;

    TRY(datanode_call_pool(call, &pool));
    TRY(datanode_call_check_identity(call, asked->identity, &pool));
    TRY(read_address(call, asked->id, &address));
    TRY(read_text(call, "version", asked->version, version, sizeof version));
    if (registry_enrol(call->node->datanodes, &address, version, &datanode, &err) != 0)
        return datanode_call_fail(call, &err);

    Hadoop__Registration *granted = hadoop_keep(call, &asked->base);
    granted->id->ip = hadoop_client_ip(call);
    ((Hadoop__Enrolment *)call->response)->registration = granted;
    return HADOOP_ANSWERED;
}

/* Commands */

static Hadoop__Command *add_command(struct hadoop_call *call, Hadoop__Command__Type type)
{
    Hadoop__HeartbeatResponse *response = call->response;
    Hadoop__Command *command = hadoop_append(call, &hadoop__command__descriptor,
                                             &response->commands, &response->n_commands);

    command->type = type;
    return command;
}

static Hadoop__BlockCommand *add_block_command(struct hadoop_call *call, const struct pool *pool,
                                               Hadoop__BlockCommand__Action action)
{
    Hadoop__BlockCommand *command = hadoop_new(call, &hadoop__block_command__descriptor);

    command->action = action;
    command->pool_id = to_pb(pool->id);
    add_command(call, HADOOP__COMMAND__TYPE__BLOCKS)->blocks = command;
    return command;
}

static void set_block(Hadoop__Block *block, uint64_t id, uint64_t stamp, uint64_t length)
{
    block->id = id;
    block->stamp = stamp;
    block->has_length = true;
    block->length = length;
}

static void add_block(struct hadoop_call *call, Hadoop__BlockCommand *command, uint64_t id,
                      uint64_t stamp, uint64_t length)
{
    set_block(hadoop_append(call, &hadoop__block__descriptor, &command->blocks, &command->n_blocks),
              id, stamp, length);
}

static Hadoop__LocatedBlock *located(struct hadoop_call *call, const struct pool *pool,
                                     const struct mission *mission)
{
    Pb__Block block = PB__BLOCK__INIT;
    Pb__LocatedBlock where = PB__LOCATED_BLOCK__INIT;

    block.id = mission->block_id;
    block.stamp = mission->stamp;
    block.length = mission->length;
    where.block = &block;
    where.pool = to_pb(pool->id);
    for (size_t i = 0; i < mission->volume_count; i++)
        location_fill(
            hadoop_append(call, &pb__location__descriptor, &where.locations, &where.n_locations),
            mission->volumes[i]);
    return hadoop_located_block(call, &where);
}

static void add_copy(struct hadoop_call *call, const struct pool *pool,
                     const struct mission *mission)
{
    Hadoop__BlockCommand *command =
        add_block_command(call, pool, HADOOP__BLOCK_COMMAND__ACTION__COPY);
    Hadoop__LocatedBlock *where = located(call, pool, mission);
    Hadoop__DatanodeInfos *targets = hadoop_append(call, &hadoop__datanode_infos__descriptor,
                                                   &command->targets, &command->n_targets);
    Hadoop__StorageIds *ids = hadoop_append(call, &hadoop__storage_ids__descriptor,
                                            &command->storage_ids, &command->n_storage_ids);
    Hadoop__StorageTypes *types = hadoop_append(call, &hadoop__storage_types__descriptor,
                                                &command->storage_types, &command->n_storage_types);

    add_block(call, command, mission->block_id, mission->stamp, mission->length);
    targets->datanodes = where->locations;
    ids->ids = where->storage_ids;
    types->types = where->storage_types;
    targets->n_datanodes = ids->n_ids = types->n_types = where->n_locations;
}

static void add_recovery(struct hadoop_call *call, const struct pool *pool,
                         const struct mission *mission)
{
    Hadoop__RecoveryCommand *command = hadoop_new(call, &hadoop__recovery_command__descriptor);
    Hadoop__RecoveringBlock *recovering = hadoop_append(call, &hadoop__recovering_block__descriptor,
                                                        &command->blocks, &command->n_blocks);

    recovering->stamp = mission->recovery_stamp;
    recovering->block = located(call, pool, mission);
    if (mission->truncated_id != 0) {
        recovering->truncated = hadoop_new(call, &hadoop__block__descriptor);
        set_block(recovering->truncated, mission->truncated_id, mission->recovery_stamp,
                  mission->truncated_length);
    }
    add_command(call, HADOOP__COMMAND__TYPE__RECOVERY)->recovery = command;
}

static void add_commands(struct hadoop_call *call, const struct pool *pool,
                         const struct datanodes_turn *turn, struct datanode *datanode)
{
    struct commands commands = commands_take(call->node->datanodes, turn, datanode, &call->arena);

    for (size_t i = 0; i < commands.mission_count; i++)
        (commands.missions[i].recovery_stamp != 0 ? add_recovery : add_copy)(call, pool,
                                                                             &commands.missions[i]);
    if (commands.deletion_count > 0) {
        Hadoop__BlockCommand *command =
            add_block_command(call, pool, HADOOP__BLOCK_COMMAND__ACTION__DELETE);
        for (size_t i = 0; i < commands.deletion_count; i++)
            add_block(call, command, commands.deletions[i].block_id, commands.deletions[i].stamp,
                      0);
    }
    if (datanode->balancer_bandwidth != 0) {
        Hadoop__BandwidthCommand *limit = hadoop_new(call, &hadoop__bandwidth_command__descriptor);
        limit->bytes_per_second = datanode->balancer_bandwidth;
        add_command(call, HADOOP__COMMAND__TYPE__BANDWIDTH)->bandwidth = limit;
        datanode->balancer_bandwidth = 0;
    }
}

/* Heartbeats */

static int take_heartbeat(struct hadoop_call *call, const struct datanodes_turn *turn,
                          struct datanode *datanode, bool is_active)
{
    const Hadoop__HeartbeatRequest *request = call->request;
    struct volume_news volumes[MAX_VOLUMES];
    struct heartbeat heartbeat = {
        .volumes = volumes,
        .load = {request->transfers, request->streams, request->failed_volumes},
        .hears_active = is_active};
    struct cairn_error err;

    if (request->n_storages > MAX_VOLUMES)
        return hadoop_throw(call, IO_EXCEPTION, "a DataNode may have at most %d storages",
                            MAX_VOLUMES);
    for (size_t i = 0; i < request->n_storages; i++) {
        const Hadoop__StorageReport *report = request->storages[i];
        if (report->failed)
            continue;
        struct volume_news *news = &volumes[heartbeat.volume_count++];
        *news = volume_news_of(report->id, report->storage);
        news->capacity = (struct capacity){.total_bytes = report->capacity_bytes,
                                           .used_bytes = report->used_bytes,
                                           .pool_bytes = report->pool_used_bytes,
                                           .other_bytes = report->other_used_bytes,
                                           .free_bytes = report->remaining_bytes};
    }
    if (registry_heartbeat(call->node->datanodes, turn, datanode, &heartbeat, &err) != 0)
        return datanode_call_fail(call, &err);
    return 0;
}

/* A DataNode follows a new active only if its txid is above the last that it heard. A restore takes
 * txids back, but it makes the stamps leap by more. */
static uint64_t claimed_txid(const struct datanodes_turn *turn)
{
    struct view view = store_view(turn->namespace->store, turn->committed_txid);

    return turn->committed_txid + block_counters_get(view).inherited_stamp;
}

static int send_heartbeat(struct hadoop_call *call)
{
    const Hadoop__HeartbeatRequest *request = call->request;
    Hadoop__HeartbeatResponse *response = call->response;
    struct datanodes_turn turn = node_datanodes_turn(call->node);
    struct datanode *datanode;
    struct pool pool;

    TRY(datanode_call_pool(call, &pool));
    TRY(datanode_call_sender(call, request->registration, &datanode));
    response->claim = hadoop_new(call, &hadoop__role_claim__descriptor);
    response->claim->role = role_of(call->node);
    response->claim->txid = claimed_txid(&turn);
    if (datanode == NULL) {
        *add_command(call, HADOOP__COMMAND__TYPE__REGISTER) = *datanode_call_ask_to_register(call);
        return HADOOP_ANSWERED;
    }
    bool is_active = node_read_readiness(call->node) == READY;
    TRY(take_heartbeat(call, &turn, datanode, is_active));
    response->lease_id = reports_lease(call->node->datanodes, datanode, request->asks_for_lease);
    if (is_active)
        add_commands(call, &pool, &turn, datanode);
    return HADOOP_ANSWERED;
}

static int send_lifeline(struct hadoop_call *call)
{
    const Hadoop__HeartbeatRequest *request = call->request;
    struct datanode *datanode;

    TRY(datanode_call_sender(call, request->registration, &datanode));
    if (datanode != NULL)
        registry_note_lifeline(call->node->datanodes, datanode);
    return HADOOP_ANSWERED;
}

static int report_error(struct hadoop_call *call)
{
    const Hadoop__ErrorReportRequest *request = call->request;
    struct datanode *datanode;

    TRY(datanode_call_sender(call, request->registration, &datanode));
    if (datanode == NULL)
        return HADOOP_ANSWERED;
    LOG_WARNING(call->node->host->name, "the DataNode at %s:%u says %s", datanode->address.ip,
                datanode->address.data_port, QUOTED(from_pb(request->message)));
    if (request->code == FATAL_DISK_ERROR)
        registry_give_up_on(call->node->datanodes, datanode);
    return HADOOP_ANSWERED;
}

/* Nothing is ever cached. */
static int report_cache(struct hadoop_call *call)
{
    (void)call;
    return HADOOP_ANSWERED;
}

static const struct hadoop_method rows[] = {
    {"versionRequest", HADOOP_TYPES(empty, version_response), .begin = datanode_call_tell_version},
    {"registerDatanode", HADOOP_TYPES(enrolment, enrolment), .begin = register_datanode},
    {"sendHeartbeat", HADOOP_MESSAGES(heartbeat), .begin = send_heartbeat},
    {"errorReport", HADOOP_TYPES(error_report_request, empty), .begin = report_error},
    {"cacheReport", HADOOP_TYPES(empty, empty), .begin = report_cache},
};

const struct hadoop_table hadoop_heartbeats_table = {HADOOP_DATANODE_PROTOCOL, rows,
                                                     COUNT_OF(rows)};

static const struct hadoop_method lifeline_rows[] = {
    {"sendLifeline", HADOOP_TYPES(heartbeat_request, empty), .begin = send_lifeline},
};

const struct hadoop_table hadoop_lifeline_table = {HADOOP_LIFELINE_PROTOCOL, lifeline_rows,
                                                   COUNT_OF(lifeline_rows)};
