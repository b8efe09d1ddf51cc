/* Every operation as a method of its own: a batch of one, with headers for the rest. All are unary,
 * but that a scan's reply is a stream of pages. For the loop only.
 */
#ifndef SERVER_RPC_UNARY_H
#define SERVER_RPC_UNARY_H

#include "proto/rpc.h"
#include "server/service/service.h"

struct unary;

struct unary *unary_create(struct service *service);

/* Fails the calls that are open. */
void unary_destroy(struct unary *unary);

/* Fills `method_count` routes. */
void unary_routes(struct unary *unary, struct rpc_route *routes);

#endif
