/* A server's links: three to each other member, three from each, and one from each controller. A
 * request goes out on the sender's link of its kind, and its reply comes back on the same one. */
#ifndef SERVER_RPC_PEERS_H
#define SERVER_RPC_PEERS_H

#include "server/rpc/link.h"

#define NODE_LINK_KINDS PEER__LINK_KIND__CONTROLLER
#define LINK_KINDS (PEER__LINK_KIND__CONTROLLER + 1)

struct peers {
    struct link_owner *owner;
    struct dialer outgoing[ROSTER_SEATS][NODE_LINK_KINDS];
    struct incoming *incoming[ROSTER_SEATS][LINK_KINDS]; /* The newest of each. */
    struct incoming *all_incoming;
};

void peers_open(struct peers *peers, struct link_owner *owner);
void peers_close(struct peers *peers);

struct rpc_route peers_route(struct peers *peers);

/* Call every few milliseconds. */
void peers_tick(struct peers *peers);

/* A report goes to the controller of node `to`, and anything else to its server. */
void peers_send(struct peers *peers, int to, const Peer__Message *message);

bool peers_have_controller(const struct peers *peers);

#endif
