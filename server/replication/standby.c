/* The standby's side of replication: taking the active's log, and granting its lease. */
#include <inttypes.h>

#include "proto/message.h"
#include "server/replication/roles.h"

/* A standby that has more than this to apply holds back its acknowledgements, which holds back the
 * active. So a majority is always ready to take over. */
#define MAX_APPLY_BACKLOG 32768

void standby_follow(struct replica *replica, int active)
{
    if (replica->active == active)
        return;
    replica_step_down(replica, CAUSE(DEPOSED));
    replica->active = active;
    replica->matched_txid = replica->commit_txid;
    replica->acknowledged_txid = 0;
    replica->owes_acknowledgement = false;
    replica->heartbeat_to_answer_ms = 0;
    election_keep_quiet(replica); /* An append can come before the first heartbeat. */
}

static void reply_to_append(struct replica *replica, bool accepted, uint64_t txid, uint64_t round)
{
    Peer__AppendReply reply = PEER__APPEND_REPLY__INIT;

    reply.accepted = accepted;
    reply.txid = txid;
    reply.round = round;
    replica_send(replica, replica->active, PEER__MESSAGE__BODY_APPEND_REPLY, &reply);
}

void standby_step(struct replica *replica)
{
    const struct replica_progress *progress = &replica->progress;

    if (!progress->promise_is_saved)
        return;
    if (replica->heartbeat_to_answer_ms != 0) {
        Peer__HeartbeatReply reply = PEER__HEARTBEAT_REPLY__INIT;
        reply.sent_ms = replica->heartbeat_to_answer_ms;
        reply.stalled = progress->is_stalled;
        reply.eager = progress->is_eager;
        reply.full = progress->is_full;
        reply.stopping = progress->is_stopping;
        reply.priority = replica_own_priority(replica);
        reply.known_format = known_format;
        reply.lease_ms = replica->setup.config->lease_ms;
        replica_send(replica, replica->active, PEER__MESSAGE__BODY_HEARTBEAT_REPLY, &reply);
        replica->heartbeat_to_answer_ms = 0;
    }

    uint64_t durable_txid = MIN(replica->matched_txid, progress->synced_txid);
    if ((durable_txid > replica->acknowledged_txid || replica->owes_acknowledgement) &&
        replica->commit_txid <= progress->applied_txid + MAX_APPLY_BACKLOG) {
        reply_to_append(replica, true, durable_txid, 0);
        replica->acknowledged_txid = durable_txid;
        replica->owes_acknowledgement = false;
    }
}

void standby_on_heartbeat(struct replica *replica, const Peer__Message *message)
{
    struct grant grant = {
        .incarnation = message->incarnation,
        .epoch = message->epoch,
        .until_ms = replica->progress.now_ms + replica->setup.config->lease_ms,
    };

    if (election_is_released(replica, &grant))
        return; /* It was under way when its sender stopped. */
    replica->grant = grant;
    replica->quiet_until_ms = 0;
    replica->vacancy = (struct vacancy){replica->active, CAUSE(SILENCE), replica->progress.now_ms};
    replica->dismissal = (struct position){0};
    standings_note(replica, message->heartbeat);
    replica->heartbeat_to_answer_ms = message->heartbeat->sent_ms;
}

static bool take_batch(struct replica *replica, const struct batch *batch)
{
    if (replica_holds(replica, batch->position.txid, batch->position.epoch))
        return true;
    if (batch->previous.txid < replica->outline.last.txid &&
        batch->previous.txid >= replica->commit_txid) {
        outline_truncate(&replica->outline, batch->previous);
        replica->progress.synced_txid = MIN(replica->progress.synced_txid, batch->previous.txid);
        replica->setup.work->truncate(replica->setup.context, batch->previous);
    }
    if (!position_equal(batch->previous, replica->outline.last)) {
        struct cairn_error err;
        (void)error_set(&err, CAIRN_DAMAGED,
                        "this node's log differs from the active's at txid %" PRIu64
                        ", where they should agree",
                        batch->previous.txid);
        replica->setup.work->fail(replica->setup.context, &err);
        return false;
    }
    return replica_append(replica, batch);
}

static void match(struct replica *replica, uint64_t txid, uint64_t active_commit_txid)
{
    replica->matched_txid = MAX(replica->matched_txid, txid);
    replica_commit(replica, MIN(active_commit_txid, replica->matched_txid));
}

void standby_on_commit(struct replica *replica, uint64_t txid)
{
    match(replica, 0, txid);
}

void standby_on_append(struct replica *replica, const Peer__Append *append)
{
    struct reader batches = reader_of(from_pb(append->batches));
    uint64_t txid = append->previous_txid;

    if (replica->vacancy.cause == CAUSE(SILENCE))
        replica->vacancy.since_ms = replica->progress.now_ms;
    /* What is committed here is in the active's log too, so that is a safe place to go on from. */
    if (!replica_holds(replica, txid, append->previous_epoch)) {
        reply_to_append(replica, false, MAX(replica->commit_txid, replica->matched_txid),
                        append->round);
        return;
    }
    /* After a bad batch the next append finds a gap, and it is sent again. */
    for (struct batch batch; batch_take(&batches, &batch); txid = batch.position.txid)
        if (!batch_is_sound(&batch) || batch.previous.txid != txid ||
            batch.position.epoch > replica->promise.epoch || !take_batch(replica, &batch))
            break;
    match(replica, txid, append->commit_txid);
    replica->owes_acknowledgement |= append->probe;
}

/* Only committed edits go into an image. */
void standby_on_image_offer(struct replica *replica, const Peer__ImageOffer *offer)
{
    if (!replica_holds(replica, offer->txid, offer->epoch))
        return;
    match(replica, offer->txid, offer->txid);
    replica->owes_acknowledgement = true;
}

void replica_installed(struct replica *replica, struct position position,
                       const struct membership *membership)
{
    CHECK(replica->role == ROLE_STANDBY && position.txid > replica->commit_txid);
    outline_reset(&replica->outline, position, membership);
    replica->progress.synced_txid = position.txid;
    replica->matched_txid = replica->commit_txid = position.txid;
}
