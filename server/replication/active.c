/* The active's side of replication: sending the log, committing it, and keeping the lease. */
#include "proto/message.h"
#include "server/replication/roles.h"

#define APPEND_BYTES (256 * KIB)
#define COMMIT_NOTICE_MS 5

/* A standby within this many edits of the commit point will have them all in a moment. */
#define NEARLY_CAUGHT_UP 131072

/* The active trusts a lease for this share of its length, so clocks may run 10% apart. */
#define TRUSTED_PERCENT 90

static struct position append_batch(struct replica *replica, enum batch_kind kind,
                                    uint64_t last_txid, struct bytes payload)
{
    struct batch batch = {
        .kind = kind,
        .previous = replica->outline.last,
        .position = {.txid = last_txid, .epoch = replica->promise.epoch},
        .payload = payload,
    };

    CHECK(replica->role == ROLE_ACTIVE && last_txid > batch.previous.txid);
    batch_encode(&batch, &replica->scratch);
    CHECK(replica_append(replica, &batch));
    return batch.position;
}

struct position replica_propose(struct replica *replica, uint64_t last_txid, struct bytes payload)
{
    return append_batch(replica, BATCH_EDITS, last_txid, payload);
}

static void append_membership(struct replica *replica, const struct membership *membership)
{
    struct buffer payload = {0};

    membership_encode(membership, replica->setup.config, &payload);
    append_batch(replica, BATCH_MEMBERS, replica->outline.last.txid + 1, buffer_bytes(&payload));
    buffer_free(&payload);
}

void active_begin(struct replica *replica, const struct membership *first_membership)
{
    replica_set_role(replica, ROLE_ACTIVE, NULL);
    FOR_EACH_PEER (replica, node) {
        struct peer fresh = {.sent = replica->outline.last};
        uuid_copy(fresh.directory_id, replica->peers[node].directory_id);
        replica->peers[node] = fresh;
    }
    replica->role_until_ms = replica->progress.now_ms + 2 * replica->setup.config->lease_ms;
    replica->next_round_ms = 0;
    replica->first_txid = replica->outline.last.txid + 1;
    if (first_membership != NULL)
        append_membership(replica, first_membership);
    else
        append_batch(replica, BATCH_EPOCH, replica->first_txid, bytes_of(NULL, 0));
}

bool replica_is_established(const struct replica *replica)
{
    return replica->role == ROLE_ACTIVE && replica->commit_txid >= replica->first_txid;
}

static uint64_t lease_until_ms(const struct replica *replica)
{
    uint64_t until_ms[CONFIG_MAX_NODES] = {0};

    FOR_EACH_PEER (replica, node)
        until_ms[node] = replica->peers[node].lease_until_ms;
    until_ms[replica->setup.self] = UINT64_MAX;
    return replica_majority(replica, until_ms);
}

bool replica_has_lease(const struct replica *replica, uint64_t now_ms)
{
    return replica->role == ROLE_ACTIVE && now_ms < lease_until_ms(replica);
}

/* A lease counts from when its heartbeat was sent, however late the reply comes. */
void active_on_heartbeat_reply(struct replica *replica, int from, const Peer__HeartbeatReply *reply)
{
    struct peer *peer = &replica->peers[from];
    uint64_t until_ms = reply->sent_ms + reply->lease_ms * TRUSTED_PERCENT / 100;

    peer->lease_until_ms = MAX(peer->lease_until_ms, until_ms);
    peer->is_stalled = reply->stalled;
    peer->is_full = reply->full;
    peer->is_eager = reply->eager;
}

static void send_from(struct peer *peer, uint64_t txid)
{
    /* The standby has said that it holds `txid`. The next append will name its epoch. */
    peer->sent = (struct position){.txid = txid};
    peer->round++;
    peer->in_flight_count = 0;
    peer->needs_image = false;
}

void active_on_append_reply(struct replica *replica, int from, const Peer__AppendReply *reply)
{
    struct peer *peer = &replica->peers[from];
    size_t kept = 0;

    if (reply->txid > replica->outline.last.txid)
        return;
    if (!reply->accepted) {
        if (reply->round == peer->round)
            send_from(peer, reply->txid);
        return;
    }
    peer->matched_txid = MAX(peer->matched_txid, reply->txid);
    if (reply->txid > peer->sent.txid)
        send_from(peer, reply->txid);
    for (size_t i = 0; i < peer->in_flight_count; i++)
        if (peer->in_flight[i] > reply->txid)
            peer->in_flight[kept++] = peer->in_flight[i];
    peer->in_flight_count = kept;
}

static void send_append(struct replica *replica, int to, struct bytes batches, bool probe)
{
    struct peer *peer = &replica->peers[to];
    Peer__Append append = PEER__APPEND__INIT;

    append.previous_txid = peer->sent.txid;
    append.previous_epoch = peer->sent.epoch;
    append.batches = to_pb(batches);
    append.commit_txid = peer->sent_commit_txid = replica->commit_txid;
    append.round = peer->round;
    append.probe = probe;
    replica_send(replica, to, PEER__MESSAGE__BODY_APPEND, &append);
}

/* While the standby's window is full, batches gather and then go together. */
static void send_log(struct replica *replica, int to)
{
    struct peer *peer = &replica->peers[to];

    if (peer->sent.txid == replica->outline.last.txid)
        peer->sent = replica->outline.last;
    while (peer->sent.txid < replica->outline.last.txid && !peer->needs_image &&
           peer->in_flight_count < MAX_APPENDS_IN_FLIGHT) {
        struct bytes batches =
            replica->setup.work->read(replica->setup.context, peer->sent.txid, APPEND_BYTES);
        struct reader reader = reader_of(batches);
        struct batch batch;

        peer->needs_image = !batch_take(&reader, &batch);
        if (peer->needs_image)
            return;
        peer->sent = batch.previous;
        send_append(replica, to, batches, false);
        do
            peer->sent = batch.position;
        while (batch_take(&reader, &batch));
        peer->in_flight[peer->in_flight_count++] = peer->sent.txid;
        replica->next_notice_ms = replica->progress.now_ms + COMMIT_NOTICE_MS;
    }
}

/* The probe finds out about lost appends and lost acknowledgements. */
static void send_heartbeat(struct replica *replica, int to)
{
    Peer__Heartbeat heartbeat = PEER__HEARTBEAT__INIT;

    heartbeat.sent_ms = replica->progress.now_ms;
    replica_send(replica, to, PEER__MESSAGE__BODY_HEARTBEAT, &heartbeat);
    if (replica->peers[to].needs_image)
        replica->setup.work->offer_image(replica->setup.context, to);
    else
        send_append(replica, to, bytes_of(NULL, 0), true);
}

static void advance_commit(struct replica *replica)
{
    uint64_t synced[CONFIG_MAX_NODES] = {0};

    FOR_EACH_PEER (replica, node)
        synced[node] = replica->peers[node].matched_txid;
    synced[replica->setup.self] = replica->progress.synced_txid;
    uint64_t txid = replica_majority(replica, synced);
    if (txid >= replica->first_txid)
        replica_commit(replica, txid);
}

static bool keeps_up(const struct replica *replica, int node)
{
    const struct peer *peer = &replica->peers[node];

    return replica->progress.now_ms < peer->lease_until_ms &&
           peer->matched_txid >= replica->first_txid &&
           peer->matched_txid + NEARLY_CAUGHT_UP >= replica->commit_txid;
}

bool replica_could_succeed(const struct replica *replica, int node)
{
    return node != replica->setup.self && replica_counts(replica, node) &&
           keeps_up(replica, node) && !replica->peers[node].is_stalled;
}

static bool is_fitter(const struct peer *peer, const struct peer *other)
{
    return peer->is_full != other->is_full ? other->is_full
                                           : peer->matched_txid > other->matched_txid;
}

int replica_best_successor(const struct replica *replica)
{
    int best = NO_NODE;

    FOR_EACH_PEER (replica, node)
        if (replica_could_succeed(replica, node) &&
            (best == NO_NODE || is_fitter(&replica->peers[node], &replica->peers[best])))
            best = node;
    return best;
}

enum room replica_room(const struct replica *replica)
{
    uint64_t has_room[CONFIG_MAX_NODES] = {0};
    bool any_is_full = replica->progress.is_full;

    FOR_EACH_PEER (replica, node) {
        const struct peer *peer = &replica->peers[node];
        has_room[node] = !peer->is_full && replica->progress.now_ms < peer->lease_until_ms;
        any_is_full |= peer->is_full;
    }
    if (!any_is_full)
        return ROOM_HERE;
    has_room[replica->setup.self] = !replica->progress.is_full;
    if (replica_majority(replica, has_room) == 0)
        return ROOM_NOWHERE;
    return replica->progress.is_full ? ROOM_ELSEWHERE : ROOM_HERE;
}

void replica_hand_over(struct replica *replica, int successor)
{
    CHECK(replica->role == ROLE_ACTIVE);
    replica->successor = successor;
    replica->handover_until_ms = replica->progress.now_ms + replica->setup.config->lease_ms;
}

static const char *reason_for_handover(const struct replica *replica)
{
    if (replica->progress.is_stalled)
        return "its disk hangs";
    return replica->progress.is_full ? "its disk is full" : "it was asked to hand over";
}

static void continue_handover(struct replica *replica)
{
    int successor = replica->successor;
    uint64_t last_txid = replica->outline.last.txid;

    if (replica->commit_txid == last_txid && replica->peers[successor].matched_txid == last_txid) {
        Peer__Empty take_over = PEER__EMPTY__INIT;
        replica_set_role(replica, ROLE_STANDBY, reason_for_handover(replica));
        election_keep_quiet(replica);
        replica_send(replica, successor, PEER__MESSAGE__BODY_TAKE_OVER, &take_over);
    } else if (replica->progress.now_ms >= replica->handover_until_ms) {
        replica->successor = NO_NODE;
    }
}

/* An attempt holds up writes, so after one that failed they get as long again. */
static void hand_over_if_unfit(struct replica *replica)
{
    const struct replica_progress *progress = &replica->progress;

    if ((!progress->is_stalled && !progress->is_full) ||
        progress->now_ms < replica->handover_until_ms + replica->setup.config->lease_ms)
        return;
    int successor = replica_best_successor(replica);
    if (successor != NO_NODE && (progress->is_stalled || (!replica->peers[successor].is_full &&
                                                          replica_room(replica) == ROOM_ELSEWHERE)))
        replica_hand_over(replica, successor);
}

/* A new directory takes an old one's vote in two steps, so that any two majorities overlap: it
 * first replaces the old one as a member with no vote, and then gets the vote. */
void replica_admit(struct replica *replica)
{
    const struct membership *current = outline_membership(&replica->outline);

    if (!replica_is_established(replica) || current->txid > replica->commit_txid ||
        replica->successor != NO_NODE)
        return;
    FOR_EACH_PEER (replica, node) {
        const struct peer *peer = &replica->peers[node];
        if (replica_counts(replica, node) || !keeps_up(replica, node) ||
            peer->matched_txid < current->txid)
            continue;
        struct membership next = *current;
        bool old_directory_votes = current->members[node].voter;
        next.members[node].voter = !old_directory_votes;
        uuid_copy(next.members[node].directory_id, peer->directory_id);
        append_membership(replica, &next);
        return;
    }
}

/* The next append carries the commit point too, so a notice waits a moment for one. */
static bool needs_notice(const struct replica *replica, const struct peer *peer)
{
    return peer->sent_commit_txid < replica->commit_txid && !peer->needs_image &&
           (peer->is_eager ||
            (peer->in_flight_count == 0 && replica->progress.now_ms >= replica->next_notice_ms));
}

void active_step(struct replica *replica)
{
    const struct config *config = replica->setup.config;
    uint64_t now_ms = replica->progress.now_ms;

    /* A founder says nothing that a crash could make it forget. It could then format again, and
     * leave the nodes in two clusters, or use the epoch twice. */
    if (replica->progress.synced_txid == 0) {
        replica->role_until_ms = now_ms + config->lease_ms;
        return;
    }
    advance_commit(replica);
    if (replica_has_lease(replica, now_ms)) {
        replica->role_until_ms = now_ms + config->lease_ms;
    } else if (now_ms >= replica->role_until_ms) {
        replica->successor = NO_NODE;
        replica_set_role(replica, ROLE_STANDBY, "a majority has not answered for too long");
        return;
    }

    bool heartbeat_is_due = now_ms >= replica->next_round_ms;
    if (heartbeat_is_due)
        replica->next_round_ms = now_ms + config->heartbeat_ms;
    FOR_EACH_PEER (replica, node) {
        struct peer *peer = &replica->peers[node];
        peer->needs_image &= !heartbeat_is_due; /* The log may only have failed to be read. */
        send_log(replica, node);
        if (heartbeat_is_due)
            send_heartbeat(replica, node);
        else if (needs_notice(replica, peer))
            send_append(replica, node, bytes_of(NULL, 0), false);
    }
    if (replica->successor != NO_NODE)
        continue_handover(replica);
    else
        hand_over_if_unfit(replica);
}
