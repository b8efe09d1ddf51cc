#include <grpc/grpc_security.h>
#include <stdlib.h>

#include "proto/rpc_private.h"

struct rpc_channel *rpc_channel_open(struct rpc_loop *loop, const char *address,
                                     uint64_t keepalive_ms, const struct rpc_security *security)
{
    struct rpc_channel *channel = must_malloc(sizeof *channel);
    struct tls *tls = security->tls;

    *channel = (struct rpc_channel){.loop = loop, .address = must_strdup(address), .tls = tls};
    if (tls != NULL) {
        channel->guard = rpc_guard_create(address, security);
        channel->pair_generation = tls_pair_generation(tls);
    }
    channel->grpc =
        rpc_create_grpc_channel(address, keepalive_ms,
                                tls != NULL ? rpc_channel_credentials(tls, channel->guard)
                                            : grpc_insecure_credentials_create());
    return channel;
}

bool rpc_channel_is_stale(struct rpc_channel *channel)
{
    struct cairn_error why;

    return channel->tls != NULL && (tls_pair_generation(channel->tls) != channel->pair_generation ||
                                    rpc_guard_check(channel->guard, &why) != 0);
}

bool rpc_channel_connect(struct rpc_channel *channel)
{
    return grpc_channel_check_connectivity_state(channel->grpc, true) == GRPC_CHANNEL_READY;
}

void rpc_channel_close(struct rpc_channel *channel)
{
    grpc_channel_destroy(channel->grpc);
    rpc_guard_release(channel->guard);
    free(channel->address);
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
