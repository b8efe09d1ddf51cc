#include <stdlib.h>

#include "proto/rpc_private.h"

struct rpc_channel *rpc_channel_open(struct rpc_loop *loop, const char *address,
                                     uint64_t keepalive_ms)
{
    struct rpc_channel *channel = must_malloc(sizeof *channel);

    *channel = (struct rpc_channel){loop, rpc_create_grpc_channel(address, keepalive_ms)};
    return channel;
}

bool rpc_channel_connect(struct rpc_channel *channel)
{
    return grpc_channel_check_connectivity_state(channel->grpc, true) == GRPC_CHANNEL_READY;
}

void rpc_channel_close(struct rpc_channel *channel)
{
    grpc_channel_destroy(channel->grpc);
    free(channel);
}

/* Registering the method would only save a copy of its name, and a static slice makes none. */
grpc_call *rpc_channel_create_call(struct rpc_channel *channel, const char *method,
                                   uint64_t timeout_ms)
{
    return grpc_channel_create_call(channel->grpc, NULL, 0, channel->loop->queue,
                                    grpc_slice_from_static_string(method), NULL,
                                    rpc_deadline_after(timeout_ms), NULL);
}
