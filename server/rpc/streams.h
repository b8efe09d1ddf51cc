/* Namespace.Stream: batches of requests in, replies out. For the loop only. */
#ifndef SERVER_RPC_STREAMS_H
#define SERVER_RPC_STREAMS_H

#include "proto/rpc.h"
#include "server/service/service.h"

struct streams {
    struct service *service;
    struct client_stream *open;

    /* Those that count as nobody's connection: they have sent nothing, or were one too many. */
    struct client_stream *strangers; /* The oldest first. */
    size_t stranger_count;
};

struct rpc_route streams_route(struct streams *streams);

/* Closes those that are open. */
void streams_close(struct streams *streams);

#endif
