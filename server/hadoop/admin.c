/* ClientProtocol: defaults, safe mode, checkpoints and upgrades. */
#include "admin.pb-c.h"
#include "server/datanodes/datanodes.h"
#include "server/hadoop/rows.h"

/* A client's own settings are what count when it writes. These are Hadoop's defaults for them. */
#define BYTES_PER_CHECKSUM 512
#define PACKET_SIZE 65536
#define BUFFER_SIZE 4096

/* With no trash interval here, the client's own applies. */
static int get_defaults(struct hadoop_call *call)
{
    Hadoop__ServerDefaultsResponse *response = call->response;
    Hadoop__ServerDefaults *defaults = response->defaults =
        hadoop_new(call, &hadoop__server_defaults__descriptor);

    defaults->block_size = call->config->hadoop.block_bytes;
    defaults->replication = (uint32_t)call->config->hadoop.replication;
    defaults->bytes_per_checksum = BYTES_PER_CHECKSUM;
    defaults->packet_size = PACKET_SIZE;
    defaults->buffer_size = BUFFER_SIZE;
    defaults->checksum = HADOOP__SERVER_DEFAULTS__CHECKSUM__CRC32C;
    defaults->storage_policy = STORAGE_POLICY_ID;
    return hadoop_require_reader(call);
}

/* Safe mode is the cluster's read-only switch, or the wait for DataNodes after a start. `hdfs
 * dfsadmin` gives its order to every node, so those that cannot act on it say how things stand. */
static int set_safe_mode(struct hadoop_call *call)
{
    const Hadoop__SafeModeRequest *request = call->request;
    bool only_asks = request->action == HADOOP__SAFE_MODE_REQUEST__ACTION__GET;

    if (request->action < HADOOP__SAFE_MODE_REQUEST__ACTION__LEAVE ||
        request->action > HADOOP__SAFE_MODE_REQUEST__ACTION__FORCE_EXIT)
        return hadoop_throw(call, ILLEGAL_ARGUMENT_EXCEPTION, "setSafeMode has no action %d",
                            request->action);
    if (request->needs_active)
        TRY(hadoop_require_active(call));
    if (!only_asks)
        TRY(hadoop_require_superuser(call));
    if (only_asks || !call->node->is_leading) {
        hadoop_prepare(call, PB__REQUEST__OPERATION_STATUS);
        return HADOOP_ASK;
    }
    Pb__SetReadOnlyRequest *set = hadoop_prepare(call, PB__REQUEST__OPERATION_SET_READ_ONLY);
    set->on = request->action == HADOOP__SAFE_MODE_REQUEST__ACTION__ENTER;
    return HADOOP_ASK;
}

static int answer_safe_mode(struct hadoop_call *call, const Pb__Reply *reply)
{
    ((Hadoop__Verdict *)call->response)->result =
        reply->status->is_read_only || !datanodes_are_heard(call->node->datanodes);
    return HADOOP_ANSWERED;
}

/* An image is written without a pause, so this needs no safe mode. */
static int save_namespace(struct hadoop_call *call)
{
    hadoop_prepare(call, PB__REQUEST__OPERATION_CHECKPOINT);
    return HADOOP_ASK;
}

/* The log starts new segments by itself, and nothing waits for one to end. */
static int roll_edits(struct hadoop_call *call)
{
    TRY(hadoop_require_superuser(call));
    TRY(hadoop_require_active(call));
    hadoop_prepare(call, PB__REQUEST__OPERATION_STATUS);
    return HADOOP_ASK;
}

static int answer_next_txid(struct hadoop_call *call, const Pb__Reply *reply)
{
    ((Hadoop__RollEditsResponse *)call->response)->next_txid = reply->status->applied_txid + 1;
    return HADOOP_ANSWERED;
}

/* These two are each node's own to answer. No HDFS upgrade is ever under way. */

static int finalize_upgrade(struct hadoop_call *call)
{
    TRY(hadoop_require_superuser(call));
    return HADOOP_ANSWERED;
}

static int is_upgrade_final(struct hadoop_call *call)
{
    return hadoop_answer_true(call, NULL);
}

static int roll_upgrade(struct hadoop_call *call)
{
    const Hadoop__RollingUpgradeRequest *request = call->request;

    if (request->action == HADOOP__ROLLING_UPGRADE_REQUEST__ACTION__START)
        return hadoop_refuse_feature(call, "HDFS's rolling upgrades; upgrade one node at a time");
    return hadoop_answer_empty_to_superuser(call);
}

static int refuse_restoring(struct hadoop_call *call)
{
    return hadoop_refuse_feature(call, "this switch; a node repairs its own storage");
}

static int refuse_meta_save(struct hadoop_call *call)
{
    return hadoop_refuse_feature(call, "this dump; see `cairn admin fsck`");
}

static const struct hadoop_method rows[] = {
    {"getServerDefaults", HADOOP_TYPES(empty, server_defaults_response), .begin = get_defaults},
    {"setSafeMode", HADOOP_TYPES(safe_mode_request, verdict), .begin = set_safe_mode,
     .answer = answer_safe_mode},
    {"saveNamespace", HADOOP_TYPES(empty, verdict), .begin = save_namespace,
     .answer = hadoop_answer_true},
    {"rollEdits", HADOOP_TYPES(empty, roll_edits_response), .begin = roll_edits,
     .answer = answer_next_txid},
    {"finalizeUpgrade", HADOOP_TYPES(empty, empty), .begin = finalize_upgrade},
    {"upgradeStatus", HADOOP_TYPES(empty, verdict), .begin = is_upgrade_final},
    {"rollingUpgrade", HADOOP_TYPES(rolling_upgrade_request, empty), .begin = roll_upgrade},
    {"restoreFailedStorage", HADOOP_TYPES(empty, empty), .begin = refuse_restoring},
    {"metaSave", HADOOP_TYPES(empty, empty), .begin = refuse_meta_save},
};

const struct hadoop_table hadoop_admin_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
