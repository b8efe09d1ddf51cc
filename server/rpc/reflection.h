/* gRPC server reflection, v1 and v1alpha, so that a tool such as grpcurl needs no .proto file. Use
 * it on its server's loop only. */
#ifndef SERVER_RPC_REFLECTION_H
#define SERVER_RPC_REFLECTION_H

#include "proto/rpc.h"

#define REFLECTION_ROUTE_COUNT 2

/* Each may hold an answer as large as its question. The oldest makes way. */
#define REFLECTION_MAX_STREAMS 64

struct reflection;

struct reflection *reflection_create(void);

/* Closes the open streams. Stop the server before its loop is polled again. */
void reflection_destroy(struct reflection *reflection);

/* Fills REFLECTION_ROUTE_COUNT routes. */
void reflection_routes(struct reflection *reflection, struct rpc_route *routes);

#endif
