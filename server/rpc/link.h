/* A link: one stream of peer.proto's messages, on a connection of its own. For the loop only. */
#ifndef SERVER_RPC_LINK_H
#define SERVER_RPC_LINK_H

#include "base/arena.h"
#include "base/buffer.h"
#include "config/config.h"
#include "peer.pb-c.h"
#include "proto/rpc.h"

#define LINK_METHOD "/cairn.peer.v1.Peer/Link"
#define PEER_PROTOCOL_VERSION 1

/* What all of a process's links share. */
struct link_owner {
    struct rpc_loop *loop;
    const struct config *config;
    int self;
    const char *name; /* For log lines. */
    void (*on_message)(struct link_owner *owner, int from, Peer__LinkKind kind,
                       const Peer__Message *message);
    struct arena arena; /* These two are for one message. */
    struct buffer packed;
};

void link_owner_free(struct link_owner *owner);

/* Returns a message that lasts until the next call, or NULL if `bytes` is malformed. */
const Peer__Message *link_unpack(struct link_owner *owner, struct bytes bytes);

/* Drops the message if `stream` is NULL or is not being read. */
void link_send(struct link_owner *owner, struct rpc_stream *stream, const Peer__Message *message);

/* The calling end of a link. All zeros is an unused one. */
struct dialer {
    struct link_owner *owner;
    int to;
    Peer__LinkKind kind;
    struct rpc_channel *channel;
    struct rpc_stream *stream; /* NULL while it is down. */
    uint64_t next_complaint_ms;
};

void dialer_open(struct dialer *dialer, struct link_owner *owner, int to, Peer__LinkKind kind);
void dialer_close(struct dialer *dialer);

/* Call every few milliseconds. Calls again if the link is down. */
void dialer_tick(struct dialer *dialer);

#endif
