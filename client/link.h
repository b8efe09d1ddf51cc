/* The router's link to one node: a stream, or unary calls that stand in for one. What happens on it
 * is reported to the router from inside rpc_loop_poll. */
#ifndef CLIENT_LINK_H
#define CLIENT_LINK_H

#include "client/router.h"
#include "client/unary.h"

struct link {
    struct router *router;

    const char *address; /* The router's. NULL while the link is closed. */

    struct unary_set calls; /* Its pool, arena and settings serve the stream too. */

    struct connection *connection; /* These two are NULL while the pool has no room. */
    struct rpc_stream *stream;
    struct buffer unsent; /* A packed batch. */
};

/* Replies are unpacked into `arena`. The link borrows all four. */
void link_init(struct link *link, const struct settings *settings, struct router *router,
               struct pool *pool, struct arena *arena);
void link_free(struct link *link);

/* Does the link's part of a step's work. */
void link_perform(struct link *link, const struct router_work *work, uint64_t now_ms);

/* Is the link waiting for the pool? Then link_perform tries again. */
bool link_is_queued(const struct link *link);

#endif
