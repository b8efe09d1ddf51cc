/* What runs in the place of a node whose own files cannot rebuild it.
 *
 * It asks the others whether the cluster serves without it. An active that does has every
 * acknowledged edit, so the node can set its files aside and be rebuilt like any empty one. Until
 * then they may be the best copy left, and stay as they are. */
#ifndef SERVER_NODE_RESCUE_H
#define SERVER_NODE_RESCUE_H

#include "server/node/node.h"

#define RESCUE_PATIENCE_MS 10000

struct rescue {
    struct host *host;
    const struct config *config;
    const struct roster *roster;
    int self;
    bool is_alone;
    struct cairn_error damage;
    uuid_t cluster_id; /* All zeros if it is not known. */
    uint64_t next_round_ms, give_up_ms;
    int healthy_active; /* NO_NODE until one has answered. */
};

/* `damage` is what node_open failed with. There is nothing to release. */
void rescue_begin(struct rescue *rescue, struct host *host, const struct node_options *options,
                  const struct cairn_error *damage);

void rescue_receive(struct rescue *rescue, int from, const Peer__Message *message);

/* Call every few milliseconds. Once it sets `is_done`, open the node again. If it fails, the node
 * cannot start, and the error says what to do. */
int rescue_step(struct rescue *rescue, bool *is_done, struct cairn_error *err);

#endif
