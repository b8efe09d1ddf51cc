#include "server/rpc/link.h"

#include "base/clock.h"
#include "base/logger.h"
#include "base/text.h"
#include "proto/message.h"

#define KEEPALIVE_MS 3000
#define MAX_UNSENT_BYTES (8 * MIB)
#define COMPLAINT_INTERVAL_MS 30000

void link_owner_free(struct link_owner *owner)
{
    tls_close(owner->tls);
    arena_free(&owner->arena);
    buffer_free(&owner->packed);
}

const Peer__Message *link_unpack(struct link_owner *owner, struct bytes bytes)
{
    arena_reset(&owner->arena);
    return message_unpack(&peer__message__descriptor, bytes, &owner->arena);
}

void link_send(struct link_owner *owner, struct rpc_stream *stream, const Peer__Message *message)
{
    if (stream == NULL || rpc_stream_queued_bytes(stream) >= MAX_UNSENT_BYTES)
        return;
    owner->packed.size = 0;
    message_pack(&owner->packed, &message->base);
    rpc_stream_send(stream, buffer_bytes(&owner->packed));
}

static void on_message(void *context, struct bytes bytes)
{
    struct dialer *dialer = context;
    const Peer__Message *message = link_unpack(dialer->owner, bytes);

    if (message != NULL && dialer_stream(dialer) != NULL)
        dialer->owner->on_message(dialer->owner, dialer->to, dialer->kind, message);
}

/* A peer that is down is no news. One that refuses this node needs an operator. */
static void on_end(void *context, const struct rpc_status *status)
{
    struct dialer *dialer = context;
    const struct seat *peer = &dialer->owner->roster.seats[dialer->to];
    bool is_refusal = status->code == GRPC_STATUS_FAILED_PRECONDITION ||
                      status->code == GRPC_STATUS_PERMISSION_DENIED ||
                      status->code == GRPC_STATUS_UNAUTHENTICATED ||
                      status->code == GRPC_STATUS_UNIMPLEMENTED;
    bool speaks_for_all =
        dialer->kind == PEER__LINK_KIND__CONTROL || dialer->kind == PEER__LINK_KIND__CONTROLLER;

    if (is_refusal && speaks_for_all && clock_now_ms() >= dialer->next_complaint_ms) {
        dialer->next_complaint_ms = clock_now_ms() + COMPLAINT_INTERVAL_MS;
        LOG_WARNING(dialer->owner->name, "%s, the peer address of %s, refuses this process: %s",
                    peer->peer_address, peer->id, QUOTED(status->message));
    }
    rpc_stream_close(dialer->stream);
    dialer->stream = NULL;
}

static void greet(struct dialer *dialer)
{
    static const struct rpc_stream_handler handler = {.on_message = on_message, .on_end = on_end};
    struct link_owner *owner = dialer->owner;
    Peer__Seat self = roster_describe(&owner->roster, owner->roster.self);
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Hello hello = PEER__HELLO__INIT;

    hello.version = PEER_PROTOCOL_VERSION;
    hello.cluster_name = string_to_pb(owner->config->name);
    hello.from = &self;
    hello.to = string_to_pb(roster_id(&owner->roster, dialer->to));
    hello.kind = dialer->kind;
    message.body_case = PEER__MESSAGE__BODY_HELLO;
    message.hello = &hello;
    dialer->stream = rpc_stream_open(dialer->channel, LINK_METHOD, &handler, dialer);
    link_send(owner, dialer->stream, &message);
}

void dialer_tick(struct dialer *dialer, struct link_owner *owner, int to, Peer__LinkKind kind,
                 bool is_wanted)
{
    const struct seat *seat = &owner->roster.seats[to];
    const struct rpc_security security = {.tls = owner->tls, .node = seat->id};

    if (dialer->owner != NULL &&
        (!is_wanted || dialer->version != seat->version || rpc_channel_is_stale(dialer->channel)))
        dialer_close(dialer);
    if (!is_wanted)
        return;
    if (dialer->owner == NULL)
        *dialer = (struct dialer){
            .owner = owner,
            .to = to,
            .version = seat->version,
            .kind = kind,
            .channel = rpc_channel_open(owner->loop, seat->peer_address, KEEPALIVE_MS, &security),
        };
    if (dialer->stream == NULL && rpc_channel_connect(dialer->channel))
        greet(dialer);
}

struct rpc_stream *dialer_stream(const struct dialer *dialer)
{
    return dialer->stream != NULL &&
                   dialer->version == dialer->owner->roster.seats[dialer->to].version
               ? dialer->stream
               : NULL;
}

void dialer_close(struct dialer *dialer)
{
    if (dialer->stream != NULL)
        rpc_stream_close(dialer->stream);
    if (dialer->channel != NULL)
        rpc_channel_close(dialer->channel);
    *dialer = (struct dialer){0};
}
