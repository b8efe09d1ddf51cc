/* A link: one stream of peer.proto's messages, on a connection of its own. For the loop only. */
#ifndef SERVER_RPC_LINK_H
#define SERVER_RPC_LINK_H

#include "base/arena.h"
#include "base/buffer.h"
#include "proto/rpc.h"
#include "server/replication/roster.h"

#define LINK_METHOD "/cairn.peer.v1.Peer/Link"
#define PEER_PROTOCOL_VERSION 1

/* What all of a process's links share. */
struct link_owner {
    struct rpc_loop *loop;
    const struct config *config;
    struct tls *tls; /* Owned; NULL for plaintext. */
    struct roster roster;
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
    uint64_t version; /* Of that seat. */
    Peer__LinkKind kind;
    struct rpc_channel *channel;
    struct rpc_stream *stream; /* NULL while it is down. */
    uint64_t next_complaint_ms;
};

/* Call every few milliseconds. Keeps the link up while it is wanted, to whoever has the seat. */
void dialer_tick(struct dialer *dialer, struct link_owner *owner, int to, Peer__LinkKind kind,
                 bool is_wanted);
void dialer_close(struct dialer *dialer);

/* NULL while the link is down, or leads to an earlier holder of the seat. */
struct rpc_stream *dialer_stream(const struct dialer *dialer);

#endif
