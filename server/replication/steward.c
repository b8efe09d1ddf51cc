#include "server/replication/steward.h"

/* Each of these returns true if it has changed `next`, which starts as the present membership. */

/* A new directory takes an old one's vote in two steps, so that any two majorities overlap: it
 * first replaces the old one as a member with no vote, and then gets the vote. */
static bool admit(const struct replica *replica, struct membership *next)
{
    FOR_EACH_PEER (replica, node) {
        const struct peer *peer = &replica->peers[node];
        struct member *member = &next->members[node];

        if ((membership_has_settled(next, node) &&
             uuid_compare(member->directory_id, peer->directory_id) == 0) ||
            !replica_keeps_up(replica, node) || peer->matched_txid < next->txid)
            continue;
        bool old_directory_votes = membership_votes(next, node);
        membership_admit(next, node, peer->directory_id);
        if (old_directory_votes)
            next->voters &= ~ONLY_SEAT(node);
        return true;
    }
    return false;
}

/* An active that is to go hands over instead, and its successor removes it. A node that goes before
 * it has taken another's place leaves that to the one that takes its own. */
static bool remove_replaced(const struct replica *replica, struct membership *next)
{
    FOR_EACH_SEAT (next->nodes, node) {
        if (!membership_has_settled(next, node))
            continue;
        FOR_EACH_SEAT (next->members[node].replaces & ~ONLY_SEAT(replica->setup.self), replaced) {
            struct membership without = *next;

            membership_remove(&without, replaced);
            without.members[node].replaces = next->members[replaced].replaces;
            if (replica_has_quorum_in(replica, &without, 0)) {
                *next = without;
                return true;
            }
        }
    }
    return false;
}

static bool stays_dead(const struct replica *replica, const struct membership *membership, int node)
{
    const struct config *config = replica->setup.config;
    const struct member *member = &membership->members[node];
    /* A healthy node is silent between heartbeats. */
    uint64_t patience_ms = MAX(config->replace_after_ms, config->lease_ms);

    return member->duty == DUTY_VOTER && !member->in_maintenance &&
           replica_standing(replica, node).silent_ms >= patience_ms &&
           membership_has_joined(membership, node) && !membership_is_leaving(membership, node);
}

static bool is_ready_spare(const struct replica *replica, const struct membership *membership,
                           int node)
{
    const struct member *member = &membership->members[node];
    const struct peer *peer = &replica->peers[node];

    return member->duty == DUTY_SPARE && !member->in_maintenance && member->replaces == 0 &&
           replica_keeps_up(replica, node) && !peer->is_full && !peer->is_stalled &&
           !membership_is_leaving(membership, node);
}

static bool call_on_spare(const struct replica *replica, struct membership *next)
{
    FOR_EACH_PEER (replica, spare) {
        if (!is_ready_spare(replica, next, spare))
            continue;
        FOR_EACH_PEER (replica, node) {
            if (stays_dead(replica, next, node)) {
                next->members[spare].duty = DUTY_VOTER;
                next->members[spare].replaces = ONLY_SEAT(node);
                return true;
            }
        }
    }
    return false;
}

/* While a node is in maintenance, its upgrade can still be taken back. */
static bool raise_format(const struct replica *replica, struct membership *next)
{
    uint32_t format = known_format;

    FOR_EACH_SEAT (next->nodes, node) {
        struct standing standing = replica_standing(replica, node);

        if (!standing.is_in_touch || next->members[node].in_maintenance ||
            standing.known_format <= next->format)
            return false;
        format = MIN(format, standing.known_format);
    }
    next->format = format;
    return true;
}

void steward_step(struct replica *replica)
{
    if (!replica_may_amend(replica))
        return;
    struct membership next = *replica_membership(replica);
    if (admit(replica, &next) || remove_replaced(replica, &next) || call_on_spare(replica, &next) ||
        raise_format(replica, &next))
        replica_amend(replica, &next);
}
