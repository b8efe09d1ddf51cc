#include "server/replication/replica.h"

#include "proto/message.h"
#include "server/replication/roles.h"

/* What it knows by seat must not pass to another node. */
static void keep_seats(struct replica *replica)
{
    struct roster *roster = replica->setup.roster;
    const int named[] = {replica->promise.voted_for, replica->active, replica->vacancy.predecessor};

    if (replica_membership(replica)->nodes != 0)
        roster->members = replica_membership(replica)->nodes;
    roster->is_dismissed = replica_is_dismissed(replica);
    roster->kept = 0;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        roster->kept |= named[i] != NO_NODE ? ONLY_SEAT(named[i]) : 0;
    FOR_EACH_SEAT (outline_former_membership(&replica->outline)->nodes & ~roster->members, node)
        if (seat_count(roster->kept) <= (int)COUNT_OF(named))
            roster->kept |= ONLY_SEAT(node);
}

void replica_init(struct replica *replica, const struct replica_setup *setup,
                  const struct promise *promise, struct outline outline, uint64_t commit_txid,
                  uint64_t now_ms, uint64_t granted_lease_ms)
{
    *replica = (struct replica){
        .setup = *setup,
        .progress = {.now_ms = now_ms, .synced_txid = outline.last.txid, .promise_is_saved = true},
        .promise = *promise,
        .outline = outline,
        .commit_txid = commit_txid,
        .active = NO_NODE,
        .vacancy = {.predecessor = NO_NODE, .cause = CAUSE(START), .since_ms = now_ms},
        .grant = {.until_ms = now_ms + granted_lease_ms},
        .successor = NO_NODE,
    };
    uuid_copy(replica->peers[setup->self].directory_id, setup->directory_id);
    CHECK(commit_txid <= outline.last.txid);
    outline_commit(&replica->outline, commit_txid);
    if (promise->epoch < outline.last.epoch)
        replica_promise(replica, outline.last.epoch, NO_NODE);
    keep_seats(replica);
}

void replica_free(struct replica *replica)
{
    outline_free(&replica->outline);
    buffer_free(&replica->scratch);
}

void replica_send(struct replica *replica, int to, Peer__Message__BodyCase kind, void *body)
{
    Peer__Message message = PEER__MESSAGE__INIT;

    message.cluster_id = to_pb(bytes_of(replica->promise.cluster_id, sizeof(uuid_t)));
    message.directory_id = to_pb(bytes_of(replica->setup.directory_id, sizeof(uuid_t)));
    message.incarnation = replica->setup.incarnation;
    message.epoch = replica->promise.epoch;
    message.body_case = kind;
    message.hello = body; /* The members of a oneof share their place. */
    replica->setup.work->send(replica->setup.context, to, &message);
}

Peer__Release replica_own_release(const struct replica *replica, Pb__Failover__Cause cause)
{
    Peer__Release release = PEER__RELEASE__INIT;

    release.incarnation = replica->setup.incarnation;
    release.epoch = replica->promise.epoch;
    release.cause = cause;
    return release;
}

void replica_release_own_lease(struct replica *replica, Pb__Failover__Cause cause)
{
    Peer__Release release = replica_own_release(replica, cause);

    FOR_EACH_PEER (replica, node)
        replica_send(replica, node, PEER__MESSAGE__BODY_RELEASE, &release);
}

void replica_set_role(struct replica *replica, enum role role)
{
    static const bool legal[ROLE_ACTIVE + 1][ROLE_ACTIVE + 1] = {
        /* A standby skips the trial in a handover, and the election in a format. */
        [ROLE_STANDBY] = {[ROLE_STANDBY] = true,
                          [ROLE_PROSPECT] = true,
                          [ROLE_CANDIDATE] = true,
                          [ROLE_ACTIVE] = true},
        [ROLE_PROSPECT] = {[ROLE_STANDBY] = true, [ROLE_CANDIDATE] = true},
        [ROLE_CANDIDATE] = {[ROLE_STANDBY] = true, [ROLE_ACTIVE] = true},
        [ROLE_ACTIVE] = {[ROLE_STANDBY] = true},
    };

    CHECK(legal[replica->role][role]);
    replica->role = role;
    replica->active = role == ROLE_ACTIVE ? replica->setup.self : NO_NODE;
}

void replica_step_down(struct replica *replica, Pb__Failover__Cause cause)
{
    bool was_active = replica->role == ROLE_ACTIVE;

    replica_set_role(replica, ROLE_STANDBY);
    if (!was_active)
        return;
    replica->vacancy = (struct vacancy){replica->setup.self, cause,
                                        MAX(replica->leased_ms, replica->vacancy.since_ms)};
    replica->setup.work->stepped_down(replica->setup.context, cause);

    /* A successor spreads the word itself, so that nobody races it. */
    if (replica->successor == NO_NODE)
        replica_release_own_lease(replica, cause);
    replica->successor = NO_NODE;
}

void replica_promise(struct replica *replica, uint64_t epoch, int voted_for)
{
    CHECK(epoch >= replica->promise.epoch && replica->role != ROLE_ACTIVE);
    if (epoch > replica->promise.epoch) {
        replica->active = NO_NODE;
        replica->owes_vote = false;
    }
    replica->promise.epoch = epoch;
    replica->promise.voted_for = voted_for;
    replica->progress.promise_is_saved = false;
    replica->setup.work->save_promise(replica->setup.context, &replica->promise);
}

/* A batch commits as a whole. Only a peer that has gone wrong names a txid inside one. */
static bool ends_a_batch(const struct replica *replica, uint64_t txid)
{
    return txid == replica->outline.last.txid ||
           replica->setup.work->read(replica->setup.context, txid, 1).size > 0;
}

void replica_commit(struct replica *replica, uint64_t txid)
{
    CHECK(txid <= replica->outline.last.txid);
    if (txid <= replica->commit_txid || !ends_a_batch(replica, txid))
        return;
    replica->commit_txid = txid;
    outline_commit(&replica->outline, txid);
}

bool replica_append(struct replica *replica, const struct batch *batch)
{
    struct cairn_error err;

    if (outline_append(&replica->outline, batch, replica->setup.roster, &err) != 0) {
        replica->setup.work->fail(replica->setup.context, &err);
        return false;
    }
    if (batch->kind == BATCH_MEMBERS)
        keep_seats(replica);
    replica->setup.work->append(replica->setup.context, batch);
    return true;
}

bool replica_counts(const struct replica *replica, int node)
{
    return membership_has_voter(replica_membership(replica), node,
                                replica->peers[node].directory_id);
}

uint64_t replica_majority(const struct replica *replica, uint64_t values[ROSTER_SEATS])
{
    FOR_EACH_SEAT (replica_membership(replica)->voters, node)
        if (!replica_counts(replica, node))
            values[node] = 0;
    return membership_majority(replica_membership(replica), values);
}

bool replica_holds(const struct replica *replica, uint64_t txid, uint64_t epoch)
{
    return txid <= replica->commit_txid || outline_holds(&replica->outline, txid, epoch);
}

/* One that has been added again soon has a longer log, or hears a heartbeat. */
bool replica_is_dismissed(const struct replica *replica)
{
    return position_is_after(replica->dismissal, replica->outline.last);
}

void replica_step(struct replica *replica, struct replica_progress progress)
{
    CHECK(progress.now_ms >= replica->progress.now_ms);
    replica->progress = progress;
    keep_seats(replica);
    election_step(replica);
    if (replica->role == ROLE_ACTIVE)
        active_step(replica);
    else if (replica->active != NO_NODE)
        standby_step(replica);
}

void replica_found_cluster(struct replica *replica, const uuid_t cluster_id,
                           const struct membership *membership)
{
    CHECK(replica->outline.last.txid == 0 && replica->role == ROLE_STANDBY);
    uuid_copy(replica->promise.cluster_id, cluster_id);
    replica_promise(replica, replica->promise.epoch + 1, replica->setup.self);
    active_begin(replica, membership);
}

static bool comes_from_active(const Peer__Message *message)
{
    return message->body_case == PEER__MESSAGE__BODY_APPEND ||
           message->body_case == PEER__MESSAGE__BODY_HEARTBEAT ||
           message->body_case == PEER__MESSAGE__BODY_IMAGE_OFFER;
}

/* A node that holds nothing joins the cluster of whichever active or candidate calls it. */
static bool is_of_this_cluster(struct replica *replica, const Peer__Message *message)
{
    struct promise *promise = &replica->promise;

    if (message->cluster_id.len != sizeof(uuid_t) || message->directory_id.len != sizeof(uuid_t) ||
        uuid_is_null(message->cluster_id.data))
        return false;
    if (memcmp(message->cluster_id.data, promise->cluster_id, sizeof(uuid_t)) == 0)
        return true;
    if (replica->outline.last.txid > 0 ||
        !(comes_from_active(message) || message->body_case == PEER__MESSAGE__BODY_VOTE_REQUEST))
        return false;
    uuid_copy(promise->cluster_id, message->cluster_id.data);
    replica->active = NO_NODE;
    replica_promise(replica, promise->epoch, promise->voted_for);
    return true;
}

/* What a node said with another directory no longer stands. */
static void note_directory(struct peer *peer, const uint8_t *directory_id)
{
    if (memcmp(peer->directory_id, directory_id, sizeof(uuid_t)) == 0)
        return;
    uuid_copy(peer->directory_id, directory_id);
    peer->has_voted = false;
    peer->matched_txid = 0;
    peer->lease_until_ms = 0;
}

static void dispatch(struct replica *replica, int from, const Peer__Message *message)
{
    if (comes_from_active(message))
        standby_follow(replica, from);
    switch (message->body_case) {
    case PEER__MESSAGE__BODY_APPEND:
        standby_on_append(replica, message->append);
        break;
    case PEER__MESSAGE__BODY_HEARTBEAT:
        standby_on_heartbeat(replica, message);
        break;
    case PEER__MESSAGE__BODY_IMAGE_OFFER:
        standby_on_image_offer(replica, message->image_offer);
        break;
    case PEER__MESSAGE__BODY_APPEND_REPLY:
        if (replica->role == ROLE_ACTIVE)
            active_on_append_reply(replica, from, message->append_reply);
        break;
    case PEER__MESSAGE__BODY_HEARTBEAT_REPLY:
        if (replica->role == ROLE_ACTIVE)
            active_on_heartbeat_reply(replica, from, message->heartbeat_reply);
        break;
    case PEER__MESSAGE__BODY_READ_ANSWER:
        if (replica->active == from)
            standby_on_commit(replica, message->read_answer->txid);
        break;
    case PEER__MESSAGE__BODY_DISMISSAL:
        replica->dismissal = (struct position){message->dismissal->txid, message->epoch, 0};
        break;
    case PEER__MESSAGE__BODY_TAKE_OVER:
        election_on_take_over(replica, message);
        break;
    default:
        break;
    }
}

bool replica_receive(struct replica *replica, int from, const Peer__Message *message)
{
    if (message->epoch >= COUNTER_LIMIT || !is_of_this_cluster(replica, message))
        return false;
    note_directory(&replica->peers[from], message->directory_id.data);

    /* A candidate's epoch is not taken on sight: see rule (3). */
    if (message->body_case == PEER__MESSAGE__BODY_VOTE_REQUEST) {
        election_on_request(replica, from, message);
        return true;
    }
    if (message->epoch > replica->promise.epoch) {
        replica_step_down(replica, CAUSE(DEPOSED));
        replica_promise(replica, message->epoch, NO_NODE);
    }
    if (message->body_case == PEER__MESSAGE__BODY_RELEASE) {
        replica_release(replica, message->release);
    } else if (message->body_case == PEER__MESSAGE__BODY_VOTE_REPLY) {
        election_on_reply(replica, from, message->vote_reply);
    } else if (message->epoch == replica->promise.epoch) {
        dispatch(replica, from, message);
    } else if (message->body_case == PEER__MESSAGE__BODY_HEARTBEAT) {
        /* The fence. The reply grants nothing, and its epoch deposes the sender. */
        Peer__HeartbeatReply reply = PEER__HEARTBEAT_REPLY__INIT;
        replica_send(replica, from, PEER__MESSAGE__BODY_HEARTBEAT_REPLY, &reply);
    }
    return true;
}
