/* The client's connections. Users of one address share a connection, until it is retired. */
#ifndef CLIENT_POOL_H
#define CLIENT_POOL_H

#include "cairn.h"
#include "client/endpoint.h"
#include "proto/rpc.h"

struct connection {
    struct connection *prev, *next;
    struct rpc_channel *channel;
    uint64_t expires_ms;
    unsigned users;
    bool broken; /* Gets no new users. */
    char *address;
};

struct pool {
    struct rpc_loop *loop;
    struct cairn_pool_options options;
    struct tls *tls;                /* Borrowed; NULL for plaintext. */
    struct connection *connections; /* Least recently released first. */
    struct cairn_pool_statistics statistics;
};

void pool_init(struct pool *pool, struct rpc_loop *loop, const struct cairn_pool_options *options,
               struct tls *tls);

/* Every connection must have been released. */
void pool_free(struct pool *pool);

/* NULL if max_open connections are in use. `first_try` is for the statistics. */
struct connection *pool_acquire(struct pool *pool, const char *address, bool first_try,
                                uint64_t now_ms);

/* Say that it is `broken` if the node was not reached: grpc would wait before it connects again,
 * and a new connection need not. */
void pool_release(struct pool *pool, struct connection *connection, bool broken);

/* Has it outlived max_lifetime_ms, or a certificate? */
bool connection_is_aged(const struct connection *connection, uint64_t now_ms);

/* Closes the idle connections that are aged. */
void pool_expire(struct pool *pool, uint64_t now_ms);

#endif
