/* Who votes. A member is a node together with one data directory: a node that comes back with
 * another has forgotten its promises, and counts for nothing until the log admits it. */
#ifndef SERVER_REPLICATION_MEMBERSHIP_H
#define SERVER_REPLICATION_MEMBERSHIP_H

#include <uuid/uuid.h>

#include "base/buffer.h"
#include "config/config.h"

struct member {
    uuid_t directory_id; /* All zeros if the node is no member. */
    bool voter;
};

struct membership {
    uint64_t txid;                           /* Of the batch that set it. */
    struct member members[CONFIG_MAX_NODES]; /* By index in the configuration. */
};

void membership_encode(const struct membership *membership, const struct config *config,
                       struct buffer *out);

/* Fails if the members are not the configuration's nodes. Empty bytes are no members at all. */
int membership_decode(struct membership *membership, struct bytes encoded, uint64_t txid,
                      const struct config *config, struct cairn_error *err);

/* For a cluster that starts from one node's data. That node alone votes, and admits the others. */
struct membership membership_of_founder(const struct config *config, int founder,
                                        const uuid_t directory_id);

/* Has the node ever been admitted? */
bool membership_has_joined(const struct membership *membership, int node);

/* Have so many joined that a majority of them is one of all the nodes? Until then a commit would
 * prove too little, so no write is taken. */
bool membership_is_founded(const struct membership *membership, const struct config *config);

bool membership_has_voter(const struct membership *membership, int node, const uuid_t directory_id);

/* The highest value that a majority of the voters have reached. `values` is by node. */
uint64_t membership_majority(const struct membership *membership,
                             const uint64_t values[CONFIG_MAX_NODES]);

#endif
