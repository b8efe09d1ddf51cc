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

    membership_encode(membership, replica->setup.roster, &payload);
    append_batch(replica, BATCH_MEMBERS, replica->outline.last.txid + 1, buffer_bytes(&payload));
    buffer_free(&payload);
}

static void append_failover(struct replica *replica)
{
    const struct roster *roster = replica->setup.roster;
    const struct vacancy *vacancy = &replica->vacancy;
    Pb__Failover failover = PB__FAILOVER__INIT;
    struct buffer payload = {0};

    failover.epoch = replica->promise.epoch;
    failover.time_ms = replica->progress.wall_ms;
    if (vacancy->predecessor != NO_NODE)
        failover.from = string_to_pb(roster_id(roster, vacancy->predecessor));
    failover.to = string_to_pb(roster_id(roster, roster->self));
    failover.cause = vacancy->cause;
    failover.duration_ms = replica->progress.now_ms - vacancy->since_ms;
    message_pack(&payload, &failover.base);
    append_batch(replica, BATCH_EPOCH, replica->first_txid, buffer_bytes(&payload));
    buffer_free(&payload);
}

static void meet(struct replica *replica, int node)
{
    struct peer fresh = {.sent = replica->outline.last,
                         .heard_ms = replica->progress.now_ms,
                         .fit_since_ms = replica->progress.now_ms};

    uuid_copy(fresh.directory_id, replica->peers[node].directory_id);
    replica->peers[node] = fresh;
}

void active_begin(struct replica *replica, const struct membership *first_membership)
{
    replica_set_role(replica, ROLE_ACTIVE);
    for (int node = 0; node < ROSTER_SEATS; node++)
        meet(replica, node);
    replica->role_until_ms = replica->progress.now_ms + 2 * replica->setup.config->lease_ms;
    replica->next_round_ms = 0;
    replica->first_txid = replica->outline.last.txid + 1;
    if (first_membership != NULL)
        append_membership(replica, first_membership);
    else
        append_failover(replica);
}

bool replica_is_established(const struct replica *replica)
{
    return replica->role == ROLE_ACTIVE && replica->commit_txid >= replica->first_txid;
}

bool replica_may_amend(const struct replica *replica)
{
    return replica_is_established(replica) && replica->successor == NO_NODE &&
           replica_membership(replica)->txid <= replica->commit_txid;
}

void replica_amend(struct replica *replica, const struct membership *membership)
{
    const struct membership *present = replica_membership(replica);
    struct membership next = *membership;

    CHECK(replica_may_amend(replica) && seat_count(present->voters ^ next.voters) <= 1 &&
          membership_votes(&next, replica->setup.self));
    FOR_EACH_SEAT (next.nodes & ~present->nodes, node)
        meet(replica, node);
    next.is_founding = !membership_is_founded(&next);
    append_membership(replica, &next);
}

static uint64_t lease_until_ms(const struct replica *replica)
{
    uint64_t until_ms[ROSTER_SEATS] = {0};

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
    peer->is_stopping = reply->stopping;
    peer->heard_ms = replica->progress.now_ms;
    peer->standing =
        (struct standing){.priority = reply->priority, .known_format = reply->known_format};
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
    struct arena arena = {0};

    heartbeat.sent_ms = replica->progress.now_ms;
    standings_describe(replica, &heartbeat, &arena);
    replica_send(replica, to, PEER__MESSAGE__BODY_HEARTBEAT, &heartbeat);
    arena_free(&arena);
    if (replica->peers[to].needs_image)
        replica->setup.work->offer_image(replica->setup.context, to);
    else
        send_append(replica, to, bytes_of(NULL, 0), true);
}

/* A node that has been removed is never sent that, and would go on calling. */
static void dismiss_outsiders(struct replica *replica)
{
    const struct membership *membership = replica_membership(replica);
    Peer__Dismissal dismissal = PEER__DISMISSAL__INIT;

    if (!replica_may_amend(replica))
        return;
    dismissal.txid = replica->commit_txid;
    FOR_EACH_SEAT (~membership->nodes, node)
        if (roster_has(replica->setup.roster, node))
            replica_send(replica, node, PEER__MESSAGE__BODY_DISMISSAL, &dismissal);
}

static void advance_commit(struct replica *replica)
{
    uint64_t synced[ROSTER_SEATS] = {0};

    FOR_EACH_PEER (replica, node)
        synced[node] = replica->peers[node].matched_txid;
    synced[replica->setup.self] = replica->progress.synced_txid;
    uint64_t txid = replica_majority(replica, synced);
    if (txid >= replica->first_txid)
        replica_commit(replica, txid);
}

bool replica_keeps_up(const struct replica *replica, int node)
{
    const struct peer *peer = &replica->peers[node];

    return node == replica->setup.self ||
           (replica->progress.now_ms < peer->lease_until_ms &&
            peer->matched_txid >= replica->first_txid &&
            peer->matched_txid + NEARLY_CAUGHT_UP >= replica->commit_txid);
}

bool replica_has_quorum_in(const struct replica *replica, const struct membership *membership,
                           seat_set absent)
{
    uint64_t is_present[ROSTER_SEATS] = {0};

    FOR_EACH_SEAT (membership->voters & ~absent, node)
        is_present[node] = replica_counts(replica, node) && replica_keeps_up(replica, node);
    return membership_majority(membership, is_present) == 1;
}

enum room replica_room(const struct replica *replica)
{
    uint64_t has_room[ROSTER_SEATS] = {0};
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
        replica->leased_ms = now_ms;
    } else if (now_ms >= replica->role_until_ms) {
        replica->successor = NO_NODE;
        replica_step_down(replica, CAUSE(NO_MAJORITY));
        return;
    }

    bool heartbeat_is_due = now_ms >= replica->next_round_ms;
    if (heartbeat_is_due) {
        replica->next_round_ms = now_ms + config->heartbeat_ms;
        dismiss_outsiders(replica);
    }
    FOR_EACH_PEER (replica, node) {
        struct peer *peer = &replica->peers[node];
        peer->needs_image &= !heartbeat_is_due; /* The log may only have failed to be read. */
        send_log(replica, node);
        if (heartbeat_is_due)
            send_heartbeat(replica, node);
        else if (needs_notice(replica, peer))
            send_append(replica, node, bytes_of(NULL, 0), false);
    }
    succession_step(replica);
}
