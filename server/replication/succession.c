/* Handovers: when an active gives way of its own accord, and to whom. */
#include "server/replication/roles.h"

/* A node must have been fit for this many leases before its priority brings it the role. */
#define LEASES_TO_BE_PREFERRED 10

/* Is it on its way out of the cluster, or out of service? Sets `*cause` if so. */
static bool is_going(const struct membership *membership, int node, Pb__Failover__Cause *cause)
{
    *cause = membership->members[node].in_maintenance ? CAUSE(MAINTENANCE) : CAUSE(REMOVAL);
    return membership->members[node].in_maintenance || membership_is_leaving(membership, node);
}

bool replica_could_succeed(const struct replica *replica, int node)
{
    const struct peer *peer = &replica->peers[node];
    Pb__Failover__Cause ignored;

    return node != replica->setup.self && replica_counts(replica, node) &&
           replica_keeps_up(replica, node) && !peer->is_stalled && !peer->is_stopping &&
           !is_going(replica_membership(replica), node, &ignored);
}

static bool is_fitter(const struct peer *peer, const struct peer *other)
{
    if (peer->is_full != other->is_full)
        return other->is_full;
    if (peer->standing.priority != other->standing.priority)
        return peer->standing.priority > other->standing.priority;
    return peer->matched_txid > other->matched_txid;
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

void replica_hand_over(struct replica *replica, int successor, Pb__Failover__Cause cause)
{
    CHECK(replica->role == ROLE_ACTIVE);
    replica->successor = successor;
    replica->handover_cause = cause;
    replica->handover_until_ms = replica->progress.now_ms + replica->setup.config->lease_ms;
}

static void continue_handover(struct replica *replica)
{
    int successor = replica->successor;
    uint64_t last_txid = replica->outline.last.txid;

    if (replica->commit_txid == last_txid && replica->peers[successor].matched_txid == last_txid) {
        Peer__Release take_over = replica_own_release(replica, replica->handover_cause);
        replica_step_down(replica, replica->handover_cause);
        election_keep_quiet(replica);
        replica_send(replica, successor, PEER__MESSAGE__BODY_TAKE_OVER, &take_over);
    } else if (replica->progress.now_ms >= replica->handover_until_ms) {
        replica->successor = NO_NODE;
        replica->peers[successor].fit_since_ms = replica->progress.now_ms;
    }
}

static bool is_preferred(const struct replica *replica, const struct peer *peer)
{
    return peer->standing.priority > replica_own_priority(replica) &&
           replica->progress.now_ms >=
               peer->fit_since_ms + LEASES_TO_BE_PREFERRED * replica->setup.config->lease_ms;
}

/* Sets `*cause` if so. */
static bool should_give_way(const struct replica *replica, const struct peer *successor,
                            Pb__Failover__Cause *cause)
{
    const struct replica_progress *progress = &replica->progress;

    *cause = progress->is_stalled ? CAUSE(STALLED_DISK) : CAUSE(SHUTDOWN);
    if (progress->is_stalled || progress->is_stopping)
        return true;
    if (successor->is_full)
        return false;
    if (is_going(replica_membership(replica), replica->setup.self, cause))
        return true;
    *cause = progress->is_full ? CAUSE(FULL_DISK) : CAUSE(PRIORITY);
    return progress->is_full ? replica_room(replica) == ROOM_ELSEWHERE
                             : is_preferred(replica, successor);
}

/* An attempt holds up writes, so after one that failed they get as long again. */
static bool is_resting(const struct replica *replica)
{
    return !replica->progress.is_stopping &&
           replica->progress.now_ms < replica->handover_until_ms + replica->setup.config->lease_ms;
}

void succession_step(struct replica *replica)
{
    Pb__Failover__Cause cause;

    FOR_EACH_PEER (replica, node)
        if (!replica_could_succeed(replica, node) || replica->peers[node].is_full)
            replica->peers[node].fit_since_ms = replica->progress.now_ms;
    if (replica->successor != NO_NODE) {
        continue_handover(replica);
        return;
    }
    int successor = is_resting(replica) ? NO_NODE : replica_best_successor(replica);
    if (successor != NO_NODE && should_give_way(replica, &replica->peers[successor], &cause))
        replica_hand_over(replica, successor, cause);
}
