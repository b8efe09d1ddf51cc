/* The messages that carry a controller's orders. */
#ifndef SERVER_FAILOVER_ORDERS_H
#define SERVER_FAILOVER_ORDERS_H

#include "server/failover/controller.h"
#include "server/replication/roster.h"

/* `send` gets each message, with the server that it is for. */
void orders_send(struct controller_orders orders, const struct roster *roster, void *context,
                 void (*send)(void *context, int to, const Peer__Message *message));

/* A controller's roster follows its server's. */
void orders_note_members(struct roster *roster, const Peer__Report *report);

#endif
