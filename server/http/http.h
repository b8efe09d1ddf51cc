/* The HTTP port: probes, metrics and the web page, which only read; and WebHDFS.
 *
 * Each connection has a thread, of low priority, which does the TLS, the parsing and the
 * formatting. The loop only copies figures and submits requests (desk.h), and waits for none of
 * them. These functions are for the loop, and do nothing if `http` is NULL. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "server/hadoop/gateway.h"

struct http;

/* Listens at the node's http_address; with none, `*opened` is NULL. It borrows `config`. Until
 * the first step it says that the node is starting. Another thread calls `wake` when there is
 * work for http_relay. */
int http_open(const struct config *config, int self, void (*wake)(void *context), void *context,
              struct http **opened, struct cairn_error *err);

/* Call every few milliseconds, between turns. */
void http_step(struct http *http, struct node *node, struct service *service);

/* Call after each turn, for WebHDFS. Returns true if there is more to do at once. */
bool http_relay(struct http *http, struct gateway *gateway);

/* Call before the gateway or the service is destroyed. */
void http_close(struct http *http);

#endif
