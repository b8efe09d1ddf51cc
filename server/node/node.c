#include "server/node/node.h"

#include <inttypes.h>

#include "base/logger.h"
#include "server/datanodes/commands.h"
#include "server/datanodes/healer.h"
#include "server/node/apply.h"
#include "server/node/chores.h"
#include "server/node/racks_file.h"
#include "server/node/vitals.h"
#include "server/replication/steward.h"

#define APPLY_BYTES (128 * KIB) /* In one turn. */

/* Events */

static void step_replica(struct node *node)
{
    uint64_t now_ms = node->host->now_ms(node->host);
    bool is_stalled = watchdog_step(&node->watchdog, &node->storage, now_ms);
    bool is_full = space_step(&node->space, &node->storage, now_ms);

    replica_step(&node->replica, (struct replica_progress){
                                     .now_ms = now_ms,
                                     .wall_ms = node->host->wall_ms(node->host),
                                     .is_stopping = node->is_stopping,
                                     .is_stalled = is_stalled,
                                     .is_full = is_full,
                                     .is_eager = node->has_followers,
                                     .synced_txid = editlog_synced_txid(node->storage.log),
                                     .applied_txid = node_applied_txid(node),
                                     .promise_is_saved = identity_is_saved(&node->storage.identity),
                                 });
    editlog_note_commit(node->storage.log, node->replica.commit_txid);
}

/* The cluster's id must reach the disk before its first batch does. */
static void start_syncs(struct node *node)
{
    if (identity_step(&node->storage.identity))
        editlog_step(node->storage.log);
}

void node_ask_to_lead(struct node *node)
{
    Peer__Empty wish = PEER__EMPTY__INIT;
    int active = node_known_active(node);

    if (active != NO_NODE && active != node->self)
        replica_send(&node->replica, active, PEER__MESSAGE__BODY_WISH_TO_LEAD, &wish);
}

static void hear_wish(struct node *node, int from, uint64_t epoch)
{
    struct replica *replica = &node->replica;

    if (node_read_readiness(node) == READY && epoch == replica->promise.epoch &&
        replica->successor == NO_NODE && replica_could_succeed(replica, from))
        replica_hand_over(replica, from, CAUSE(REQUEST));
}

/* For a message that the replica has accepted. */
static void pass_on(struct node *node, int from, const Peer__Message *message)
{
    switch (message->body_case) {
    case PEER__MESSAGE__BODY_READ_ANSWER:
        read_point_take_answer(&node->read_point, &node->replica, message->read_answer);
        break;
    case PEER__MESSAGE__BODY_READ_QUESTION:
        if (node_read_readiness(node) == READY)
            read_point_answer(&node->replica, from, message, node_readable_txid(node));
        break;
    case PEER__MESSAGE__BODY_WISH_TO_LEAD:
        hear_wish(node, from, message->epoch);
        break;
    case PEER__MESSAGE__BODY_IMAGE_OFFER:
        if (storage_can_take_image(&node->storage))
            transfer_receive(&node->transfer, from, message);
        break;
    default:
        transfer_receive(&node->transfer, from, message);
        comparison_receive(&node->comparison, from, message);
    }
}

void node_receive(struct node *node, int from, const Peer__Message *message)
{
    if (host_has_fault(node->host))
        return;
    step_replica(node);
    bool is_serving =
        message->body_case == PEER__MESSAGE__BODY_SURVEY && node_read_readiness(node) == READY;
    if (survey_receive(&node->survey, &node->replica, is_serving, from, message))
        return;
    if (replica_receive(&node->replica, from, message))
        pass_on(node, from, message);
    else
        news_of_stranger(&node->news, &node->replica, from);
    editlog_note_commit(node->storage.log, node->replica.commit_txid);
    start_syncs(node);
}

void node_receive_from_controller(struct node *node, int from, const Peer__Message *message)
{
    if (host_has_fault(node->host))
        return;
    step_replica(node);
    if (message->body_case == PEER__MESSAGE__BODY_RELEASE)
        replica_release(&node->replica, message->release);
    else if (message->body_case == PEER__MESSAGE__BODY_CAMPAIGN && from == node->self)
        replica_campaign(&node->replica);
}

void node_format(struct node *node)
{
    struct membership membership = survey_membership(&node->survey, node->config);
    uuid_t cluster_id;

    node->host->new_uuid(node->host, cluster_id);
    replica_found_cluster(&node->replica, cluster_id, &membership);
    LOG_INFO(node->host->name, "formatted the cluster \"%s\"", node->config->name);
}

/* Turns */

/* How far the log may be applied. */
static uint64_t apply_limit(const struct node *node)
{
    return node->is_leading ? node->replica.outline.last.txid : node->replica.commit_txid;
}

static bool can_apply(const struct node *node)
{
    return !host_has_fault(node->host) && node_applied_txid(node) < apply_limit(node) &&
           !store_is_full(node->storage.store);
}

static void apply_log(struct node *node)
{
    struct cairn_error err;

    if (!can_apply(node))
        return;
    struct reader batches =
        reader_of(editlog_read(node->storage.log, node_applied_txid(node), APPLY_BYTES));
    for (struct batch batch; can_apply(node) && batch_take(&batches, &batch);)
        if (apply_batch(&node->namespace, &batch, &err) != 0)
            host_raise_fault(node->host, &err);
}

static void start_leading_if_ready(struct node *node)
{
    if (node->is_leading || !replica_is_established(&node->replica) ||
        node_applied_txid(node) < node->replica.outline.last.txid)
        return;
    node->is_leading = true;
    memset(node->sealed_txids, 0, sizeof node->sealed_txids);
    upkeep_begin(&node->upkeep, &node->draft, node->host, node->config, node->storage.log,
                 node->datanodes, node_superuser(node));
    node->root_txid = store_txid(node->storage.store);
    LOG_INFO(node->host->name, "active in epoch %" PRIu64 ", from txid %" PRIu64,
             node->replica.promise.epoch, node->replica.first_txid);
}

static void report_to_controller(struct node *node)
{
    const struct replica *replica = &node->replica;
    Peer__Report report = PEER__REPORT__INIT;
    Peer__Seat seats[ROSTER_SEATS];
    Peer__Seat *members[MAX_MEMBERS];
    Peer__Seat predecessor;

    report.vacant = replica_is_vacant(replica);
    report.active = replica->role == ROLE_ACTIVE;
    if (report.vacant == node->has_reported_vacant && report.active == node->has_reported_active &&
        replica->progress.now_ms < node->next_report_ms)
        return;
    node->has_reported_vacant = report.vacant;
    node->has_reported_active = report.active;
    node->next_report_ms = replica->progress.now_ms + node->config->heartbeat_ms;
    report.members = members;
    FOR_EACH_SEAT (node->roster->members, member) {
        seats[member] = roster_describe(node->roster, member);
        members[report.n_members++] = &seats[member];
    }
    if (report.active && replica->vacancy.predecessor != NO_NODE) {
        predecessor = roster_describe(node->roster, replica->vacancy.predecessor);
        report.predecessor = &predecessor;
        report.cause = replica->vacancy.cause;
    }
    replica_send(&node->replica, node->self, PEER__MESSAGE__BODY_REPORT, &report);
}

void node_begin_turn(struct node *node)
{
    if (host_has_fault(node->host))
        return;
    step_replica(node);
    /* One voter alone has nobody to fail over to, and needs no controller. */
    if (replica_membership(&node->replica)->voters == ONLY_SEAT(node->self))
        replica_campaign(&node->replica);
    apply_log(node);
    start_leading_if_ready(node);
    if (node_write_readiness(node) != READY)
        return;
    if (replica_room(&node->replica) != ROOM_HERE) {
        upkeep_excuse_writers(&node->upkeep);
        return;
    }
    upkeep_step(&node->upkeep, replica_membership(&node->replica)->is_read_only);
    healer_plan(datanodes_healer(node->datanodes), &node->draft, node->host->wall_ms(node->host));
}

static bool seal(struct node *node)
{
    struct store *store = node->storage.store;
    struct bytes payload = draft_seal(&node->draft);

    if (host_has_fault(node->host))
        return false; /* It may have been planned on a damaged row. */
    store_mark(store, replica_propose(&node->replica, store_txid(store), payload));
    node->sealed_txids[0] = node->sealed_txids[1];
    node->sealed_txids[1] = store_txid(store);
    return true;
}

/* While two batches are on their way, edits gather in a third: the busier, the larger the group. */
static bool seal_if_due(struct node *node)
{
    if (draft_is_empty(&node->draft) ||
        (node->sealed_txids[0] > node->replica.commit_txid && !draft_is_full(&node->draft) &&
         node->replica.successor == NO_NODE))
        return false;
    return seal(node);
}

void node_amend(struct node *node, const struct membership *membership)
{
    if (draft_is_empty(&node->draft) || seal(node))
        replica_amend(&node->replica, membership);
}

struct datanodes_turn node_datanodes_turn(struct node *node)
{
    return (struct datanodes_turn){
        .namespace = &node->namespace,
        .committed_txid = node_readable_txid(node),
        .cluster_id = node->replica.promise.cluster_id,
        .leading_epoch = node->is_leading ? node->replica.promise.epoch : 0,
        .is_frozen = replica_membership(&node->replica)->is_read_only,
    };
}

static bool tend_datanodes(struct node *node)
{
    struct datanodes_turn turn = node_datanodes_turn(node);

    racks_file_step(node->racks_file);
    return datanodes_turn(node->datanodes, &turn);
}

bool node_end_turn(struct node *node)
{
    if (host_has_fault(node->host))
        return false;
    bool has_sealed = seal_if_due(node);
    if (node->is_leading && draft_is_empty(&node->draft))
        steward_step(&node->replica);
    start_syncs(node); /* Before the batch is sent, so that this sync overlaps the standbys'. */
    step_replica(node);
    start_syncs(node); /* The step may have made a promise, or opened an epoch. */

    if (node->replica.progress.now_ms >= node->started_ms + node->storage.identity.lease_ms)
        identity_settle_lease(&node->storage.identity);
    read_point_ask_if_due(&node->read_point, &node->replica, node_readable_txid(node));
    comparison_step(&node->comparison, node->storage.store, node_readable_txid(node));
    if (node->config->node_count == 1 && replica_membership(&node->replica)->nodes != 0)
        identity_set_has_peers(&node->storage.identity, !replica_is_alone(&node->replica));
    news_step(&node->news, &node->replica);
    vitals_step(node);
    report_to_controller(node);
    bool has_blocks_to_tend = tend_datanodes(node);
    store_rest(node->storage.store);
    chores_step(node);
    return has_sealed || has_blocks_to_tend || can_apply(node);
}
