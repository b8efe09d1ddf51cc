/* Every operation as a unary method: a batch of one, with headers for the rest. For the loop only.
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
