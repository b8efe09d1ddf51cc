/* What the active knows of each member. Heartbeats pass it on, so that any node can show it. */
#include "proto/message.h"
#include "server/replication/roles.h"

struct standing replica_standing(const struct replica *replica, int node)
{
    const struct peer *peer = &replica->peers[node];
    uint64_t now_ms = replica->progress.now_ms;
    struct standing standing = peer->standing;

    if (replica->role != ROLE_ACTIVE)
        return now_ms < replica->grant.until_ms ? standing : (struct standing){0};
    if (node == replica->setup.self)
        return (struct standing){.is_in_touch = true,
                                 .priority = replica_own_priority(replica),
                                 .known_format = known_format};
    standing.is_in_touch = now_ms < peer->lease_until_ms;
    standing.silent_ms = now_ms - peer->heard_ms;
    standing.lag_txids = replica->commit_txid - MIN(replica->commit_txid, peer->matched_txid);
    return standing;
}

void standings_describe(const struct replica *replica, Peer__Heartbeat *heartbeat,
                        struct arena *arena)
{
    heartbeat->standings =
        (Peer__Standing **)arena_alloc(arena, MAX_MEMBERS * sizeof(Peer__Standing *));
    FOR_EACH_SEAT (replica_membership(replica)->nodes, node) {
        struct standing standing = replica_standing(replica, node);
        Peer__Standing *described = ARENA_NEW(arena, Peer__Standing);

        peer__standing__init(described);
        described->id = string_to_pb(roster_id(replica->setup.roster, node));
        described->is_in_touch = standing.is_in_touch;
        described->silent_ms = standing.silent_ms;
        described->lag_txids = standing.lag_txids;
        described->priority = standing.priority;
        described->known_format = standing.known_format;
        heartbeat->standings[heartbeat->n_standings++] = described;
    }
}

void standings_note(struct replica *replica, const Peer__Heartbeat *heartbeat)
{
    for (size_t i = 0; i < heartbeat->n_standings; i++) {
        const Peer__Standing *said = heartbeat->standings[i];
        int node = roster_find(replica->setup.roster, from_pb(said->id));

        if (node != NO_NODE)
            replica->peers[node].standing =
                (struct standing){said->is_in_touch, said->silent_ms, said->lag_txids,
                                  said->priority, said->known_format};
    }
}
