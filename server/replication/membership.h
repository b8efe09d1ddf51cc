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

bool membership_has_voter(const struct membership *membership, int node, const uuid_t directory_id);

/* The highest value that a majority of the voters have reached. `values` is by node. */
uint64_t membership_majority(const struct membership *membership,
                             const uint64_t values[CONFIG_MAX_NODES]);

#endif
