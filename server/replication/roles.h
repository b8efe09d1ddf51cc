/* What the replica's roles share. Private to the replica. */
#ifndef SERVER_REPLICATION_ROLES_H
#define SERVER_REPLICATION_ROLES_H

#include "base/arena.h"
#include "server/replication/replica.h"

/* replica.c */
void replica_set_role(struct replica *replica, enum role role);

/* Makes it a standby. `cause` is for an active. */
void replica_step_down(struct replica *replica, Pb__Failover__Cause cause);
Peer__Release replica_own_release(const struct replica *replica, Pb__Failover__Cause cause);
void replica_promise(struct replica *replica, uint64_t epoch, int voted_for);
void replica_commit(struct replica *replica, uint64_t txid);
bool replica_append(struct replica *replica, const struct batch *batch);

static inline uint32_t replica_own_priority(const struct replica *replica)
{
    return (uint32_t)replica->setup.config->nodes[replica->setup.self].priority;
}

/* election.c */
bool election_is_released(const struct replica *replica, const struct grant *grant);
void election_keep_quiet(struct replica *replica);
void election_step(struct replica *replica);
void election_on_request(struct replica *replica, int from, const Peer__Message *message);
void election_on_reply(struct replica *replica, int from, const Peer__VoteReply *reply);
void election_on_take_over(struct replica *replica, const Peer__Message *message);

/* active.c */
void active_begin(struct replica *replica, const struct membership *first_membership);
void active_step(struct replica *replica);
void active_on_append_reply(struct replica *replica, int from, const Peer__AppendReply *reply);
void active_on_heartbeat_reply(struct replica *replica, int from,
                               const Peer__HeartbeatReply *reply);

/* succession.c */
void succession_step(struct replica *replica);

/* standings.c */
void standings_describe(const struct replica *replica, Peer__Heartbeat *heartbeat,
                        struct arena *arena);
void standings_note(struct replica *replica, const Peer__Heartbeat *heartbeat);

/* standby.c */
void standby_follow(struct replica *replica, int active);
void standby_step(struct replica *replica);
void standby_on_append(struct replica *replica, const Peer__Append *append);
void standby_on_commit(struct replica *replica, uint64_t txid);
void standby_on_heartbeat(struct replica *replica, const Peer__Message *message);
void standby_on_image_offer(struct replica *replica, const Peer__ImageOffer *offer);

#endif
