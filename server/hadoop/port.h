/* A node's hadoop_address: sockets, on libuv, for conversations. libuv's loop is run from the
 * server's, without ever waiting, so a call crosses no thread. For the loop only.
 *
 * Each function takes NULL for the port of a node that has none. */
#ifndef SERVER_HADOOP_PORT_H
#define SERVER_HADOOP_PORT_H

#include "server/hadoop/gateway.h"

struct hadoop_port;

/* `wake` is called on another thread, to end a sleep that followed hadoop_port_rest. */
int hadoop_port_open(struct node *node, struct gateway *gateway, void (*wake)(void *context),
                     void *context, struct hadoop_port **opened, struct cairn_error *err);
void hadoop_port_close(struct hadoop_port *port);

/* Reads what has arrived. Returns true if there is work for a turn. */
bool hadoop_port_poll(struct hadoop_port *port);

/* Starts a slice of calls. Call it in the node's turn, before the service's step. */
void hadoop_port_take_calls(struct hadoop_port *port);

/* Sends the turn's replies. Returns true if there is more to do at once. */
bool hadoop_port_flush(struct hadoop_port *port);

void hadoop_port_rest(struct hadoop_port *port);

#endif
