/* grpc.health.v1, for load balancers and probes. Use it on its server's loop only. */
#ifndef SERVER_RPC_HEALTH_H
#define SERVER_RPC_HEALTH_H

#include "proto/rpc.h"

#define HEALTH_ROUTE_COUNT 2

struct health;

struct health *health_create(void);

/* Closes the open watches. Stop the server before its loop is polled again. */
void health_destroy(struct health *health);

/* `service` is static, and is known from its first use on; "" stands for the whole server. Cheap
 * if nothing changes. */
void health_set(struct health *health, const char *service, bool serving);

/* Fills HEALTH_ROUTE_COUNT routes. */
void health_routes(struct health *health, struct rpc_route *routes);

#endif
