/* The messages that carry a controller's orders. */
#ifndef SERVER_FAILOVER_ORDERS_H
#define SERVER_FAILOVER_ORDERS_H

#include "config/config.h"
#include "peer.pb-c.h"
#include "server/failover/controller.h"

/* For the controller of node `self`. `send` gets each message, with the server that it is for. */
void orders_send(struct controller_orders orders, const struct config *config, int self,
                 void *context, void (*send)(void *context, int to, const Peer__Message *message));

#endif
