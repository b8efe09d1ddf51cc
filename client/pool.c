#include "client/pool.h"

#include <stdlib.h>
#include <utlist.h>

void pool_init(struct pool *pool, struct rpc_loop *loop, const struct cairn_pool_options *options,
               struct tls *tls)
{
    *pool = (struct pool){.loop = loop, .options = *options, .tls = tls};
}

static void close_idle(struct pool *pool, struct connection *connection)
{
    CHECK(connection->users == 0);
    DL_DELETE(pool->connections, connection);
    rpc_channel_close(connection->channel);
    free(connection->address);
    free(connection);
    pool->statistics.open--;
    pool->statistics.idle--;
}

void pool_free(struct pool *pool)
{
    while (pool->connections != NULL)
        close_idle(pool, pool->connections);
}

static bool evict_one(struct pool *pool)
{
    struct connection *connection;

    DL_SEARCH_SCALAR(pool->connections, connection, users, 0);
    if (connection == NULL)
        return false;
    close_idle(pool, connection);
    pool->statistics.closed_idle++;
    return true;
}

bool connection_is_aged(const struct connection *connection, uint64_t now_ms)
{
    return connection->expires_ms <= now_ms || rpc_channel_is_stale(connection->channel);
}

void pool_expire(struct pool *pool, uint64_t now_ms)
{
    struct connection *connection;
    struct connection *next;

    DL_FOREACH_SAFE (pool->connections, connection, next) {
        if (connection->users == 0 && connection_is_aged(connection, now_ms)) {
            close_idle(pool, connection);
            pool->statistics.closed_lifetime++;
        }
    }
}

static struct connection *find(const struct pool *pool, const char *address, uint64_t now_ms)
{
    struct connection *connection;

    DL_FOREACH (pool->connections, connection)
        if (!connection->broken && strcmp(connection->address, address) == 0 &&
            !connection_is_aged(connection, now_ms))
            return connection;
    return NULL;
}

static struct connection *open_idle(struct pool *pool, const char *address, uint64_t now_ms)
{
    struct connection *connection = must_malloc(sizeof *connection);

    *connection = (struct connection){
        .channel = rpc_channel_open(pool->loop, address, pool->options.keepalive_ms,
                                    &(struct rpc_security){.tls = pool->tls}),
        .expires_ms = now_ms + pool->options.max_lifetime_ms,
        .address = must_strdup(address),
    };
    DL_APPEND(pool->connections, connection);
    pool->statistics.opened++;
    pool->statistics.open++;
    pool->statistics.idle++;
    return connection;
}

struct connection *pool_acquire(struct pool *pool, const char *address, bool first_try,
                                uint64_t now_ms)
{
    struct connection *connection = find(pool, address, now_ms);

    if (connection == NULL) {
        pool_expire(pool, now_ms);
        if (pool->statistics.open == pool->options.max_open && !evict_one(pool)) {
            pool->statistics.waits += first_try;
            return NULL;
        }
        connection = open_idle(pool, address, now_ms);
    }
    pool->statistics.idle -= connection->users++ == 0;
    return connection;
}

void pool_release(struct pool *pool, struct connection *connection, bool broken)
{
    connection->broken |= broken;
    if (--connection->users > 0)
        return;
    pool->statistics.idle++;
    if (connection->broken) {
        close_idle(pool, connection);
        return;
    }
    DL_DELETE(pool->connections, connection);
    DL_APPEND(pool->connections, connection);
    if (pool->statistics.idle > pool->options.max_idle)
        (void)evict_one(pool);
}
