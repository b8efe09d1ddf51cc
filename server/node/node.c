#include "server/node/node.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "proto/protocol.h"
#include "server/datanodes/commands.h"
#include "server/datanodes/healer.h"
#include "server/node/apply.h"
#include "server/node/chores.h"
#include "server/node/racks_file.h"
#include "server/node/verdict.h"
#include "server/node/vitals.h"
#include "server/replication/steward.h"

#define APPLY_BYTES (128 * KIB) /* In one turn. */
#define OUTLINE_READ_BYTES MIB

/* The replica's work */

static void send_message(void *context, int to, const Peer__Message *message)
{
    struct host *host = ((struct node *)context)->host;

    if (!host_has_fault(host) || message->body_case == PEER__MESSAGE__BODY_RELEASE)
        host->send(host, to, message);
}

static void save_promise(void *context, const struct promise *promise)
{
    struct node *node = context;

    identity_set_promise(&node->storage.identity, promise, node->roster);
}

static void append_batch(void *context, const struct batch *batch)
{
    editlog_append(((struct node *)context)->storage.log, batch);
}

static void truncate_log(void *context, struct position position)
{
    editlog_truncate(((struct node *)context)->storage.log, position);
}

static struct bytes read_log(void *context, uint64_t txid, size_t max_bytes)
{
    return storage_read_for_peer(&((struct node *)context)->storage, txid, max_bytes);
}

static void offer_image(void *context, int to)
{
    struct node *node = context;
    const struct images *images = &node->storage.images;
    const struct image_header *image = &images->newest;

    if (!comparison_trusts(&node->comparison, image->mark.position.txid))
        image = &images->older;
    uint64_t txid = image->mark.position.txid;
    if (txid >= editlog_start_txid(node->storage.log) && comparison_trusts(&node->comparison, txid))
        transfer_offer(&node->transfer, to, image);
}

static void step_down(void *context, Pb__Failover__Cause cause)
{
    struct node *node = context;
    const struct replica *replica = &node->replica;

    LOG_INFO(node->host->name, "no longer active: %s", cause_text(cause).words);
    node->last_tenure = (struct tenure){replica->promise.epoch, replica->commit_txid};
    if (node->is_leading) {
        draft_discard(&node->draft);
        namespace_undo(&node->namespace, node_readable_txid(node));
    }
    node->is_leading = false;
}

static void fail(void *context, const struct cairn_error *err)
{
    host_raise_fault_for(((struct node *)context)->host, err, REMEDY_PEER);
}

static const struct replica_work replica_work = {
    .send = send_message,
    .save_promise = save_promise,
    .append = append_batch,
    .truncate = truncate_log,
    .read = read_log,
    .offer_image = offer_image,
    .stepped_down = step_down,
    .fail = fail,
};

/* Opening and closing */

static int read_outline(struct node *node, struct outline *outline, struct cairn_error *err)
{
    struct editlog *log = node->storage.log;
    struct membership membership;

    TRY(chores_read_membership(node, &membership, err));
    outline_reset(outline, store_applied(node->storage.store).position, &membership);
    while (outline->last.txid < editlog_last(log).txid) {
        struct reader batches =
            reader_of(editlog_read(log, outline->last.txid, OUTLINE_READ_BYTES));
        TRY(host_check(node->host, err));
        CHECK(batches.rest.size > 0);
        for (struct batch batch; batch_take(&batches, &batch);)
            TRY(outline_append(outline, &batch, node->roster, err));
    }
    return 0;
}

static int start_replica(struct node *node, struct cairn_error *err)
{
    struct storage *storage = &node->storage;
    const struct identity *identity = &storage->identity;
    struct replica_setup setup = {.config = node->config,
                                  .roster = node->roster,
                                  .self = node->self,
                                  .work = &replica_work,
                                  .context = node};
    struct outline outline = {0};
    uuid_t chance;

    int rc = read_outline(node, &outline, err);
    if (rc != 0) {
        outline_free(&outline);
        return rc;
    }
    uuid_copy(setup.directory_id, identity->directory_id);
    node->host->new_uuid(node->host, chance);
    memcpy(&setup.incarnation, chance, sizeof setup.incarnation);
    editlog_note_commit(storage->log, store_applied(storage->store).position.txid);

    struct promise promise = identity_get_promise(identity, node->roster);
    bool may_have_granted =
        outline_membership(&outline)->nodes != ONLY_SEAT(node->self) && promise.epoch > 0;
    replica_init(&node->replica, &setup, &promise, outline, editlog_committed_txid(storage->log),
                 node->started_ms, may_have_granted ? identity->lease_ms : 0);
    return 0;
}

static int open_once(struct host *host, const struct node_options *options, struct node **opened,
                     struct cairn_error *err)
{
    struct node *node = must_calloc(1, sizeof *node);

    node->host = host;
    node->config = options->config;
    node->roster = options->roster;
    node->self = options->self;
    node->account = options->account;
    node->started_ms = host->now_ms(host);
    node->imaged_ms = node->started_ms;
    node->started_wall_ms = host->wall_ms(host);
    node->datanodes = datanodes_create(host, node->config);
    int rc = storage_open(&node->storage, host, node->config, node->self, options->limits, err);
    if (rc == 0)
        rc = racks_file_open(host, node->config->hadoop.racks_file, node->datanodes,
                             &node->racks_file, err);
    if (rc == 0)
        rc = start_replica(node, err);
    if (rc != 0) {
        racks_file_close(node->racks_file);
        datanodes_destroy(node->datanodes);
        storage_close(&node->storage);
        free(node);
        return rc;
    }
    namespace_open(&node->namespace, node->storage.store);
    draft_init(&node->draft, &node->namespace);
    transfer_init(&node->transfer, &node->storage.images, &node->replica,
                  node->storage.new_store_path);
    scrub_init(&node->scrub, &node->storage, node->self);
    comparison_init(&node->comparison, host, &node->replica);
    *opened = node;
    return 0;
}

/* Returns true if the next start will mend the host's fault. */
static bool leave_verdict(const struct host *host, const char *directory)
{
    const char *verdict =
        host->remedy == REMEDY_PEER ? VERDICT_NODE_DAMAGED : VERDICT_STORE_DAMAGED;
    struct cairn_error err;

    if (host->fault.code != CAIRN_DAMAGED)
        return false;
    if (host->remedy == REMEDY_RECOVERY ||
        verdict_record(directory, verdict, host->fault.message, &err) == 0)
        return true;
    LOG_ERROR(host->name, "%s", err.message);
    return false;
}

int node_open(struct host *host, const struct node_options *options, struct node **opened,
              struct cairn_error *err)
{
    int rc = open_once(host, options, opened, err);

    /* Damage to the rows shows only when the first is read. */
    if (rc != 0 && leave_verdict(host, options->config->nodes[options->self].data_dir)) {
        host_clear_fault(host);
        rc = open_once(host, options, opened, err);
    }
    if (rc != 0)
        host_clear_fault(host);
    return rc;
}

bool node_give_up(struct node *node)
{
    CHECK(host_has_fault(node->host));
    if (node->replica.role == ROLE_ACTIVE)
        replica_release_own_lease(&node->replica, CAUSE(FAULT));
    return leave_verdict(node->host, node->storage.directory);
}

void node_close(struct node *node)
{
    transfer_free(&node->transfer);
    scrub_stop(&node->scrub);
    checkpointer_stop(&node->checkpointer);
    racks_file_close(node->racks_file);
    datanodes_destroy(node->datanodes);
    draft_free(&node->draft);
    namespace_close(&node->namespace);
    replica_free(&node->replica);
    storage_close(&node->storage);
    free(node);
}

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

/* For a message that the replica has accepted. */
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
