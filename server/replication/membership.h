/* Who belongs to the cluster, who votes, and on what terms they work. A voter is a node together
 * with one data directory: a node that comes back with another has forgotten its promises, and
 * counts for nothing until the log admits it. */
#ifndef SERVER_REPLICATION_MEMBERSHIP_H
#define SERVER_REPLICATION_MEMBERSHIP_H

#include <uuid/uuid.h>

#include "base/buffer.h"
#include "server/replication/format.h"
#include "server/replication/roster.h"

struct member {
    uuid_t directory_id; /* All zeros until it has joined. */
    enum duty duty;
    bool in_maintenance;
    seat_set replaces; /* None, or the one member that goes once this one has settled. */
};

struct membership {
    uint64_t txid; /* Of the batch that set it. */
    seat_set nodes;
    seat_set voters; /* Those of DUTY_VOTER that have caught up. */
    struct member members[ROSTER_SEATS];

    uint32_t format;
    bool is_read_only;
    bool is_founding; /* It began with one node's data. See membership_is_founded. */
};

void membership_encode(const struct membership *membership, const struct roster *roster,
                       struct buffer *out);

/* Gives the members seats. Empty bytes are no members at all. Fails with CAIRN_UNSUPPORTED if the
 * cluster's format is newer than this build's. */
int membership_decode(struct membership *membership, struct bytes encoded, uint64_t txid,
                      struct roster *roster, struct cairn_error *err);

/* The configuration's nodes, none of which has joined. */
struct membership membership_of_config(const struct config *config);

/* Gives a member its directory, and its vote if it is to have one. */
void membership_admit(struct membership *membership, int node, const uuid_t directory_id);
void membership_remove(struct membership *membership, int node);

static inline bool membership_has(const struct membership *membership, int node)
{
    return node != NO_NODE && (membership->nodes & ONLY_SEAT(node)) != 0;
}

static inline bool membership_votes(const struct membership *membership, int node)
{
    return (membership->voters & ONLY_SEAT(node)) != 0;
}

bool membership_has_voter(const struct membership *membership, int node, const uuid_t directory_id);
bool membership_has_joined(const struct membership *membership, int node);

/* Has it joined, and got the vote that it is to have? */
bool membership_has_settled(const struct membership *membership, int node);

/* Is another member to take its place? */
bool membership_is_leaving(const struct membership *membership, int node);

/* Have so many voters joined that a majority of them is one of all that are to vote? Until then a
 * commit in a founding cluster would prove too little, so no write is taken. */
bool membership_is_founded(const struct membership *membership);

/* The highest value that a majority of the voters have reached. `values` is by seat. */
uint64_t membership_majority(const struct membership *membership,
                             const uint64_t values[ROSTER_SEATS]);

#endif
