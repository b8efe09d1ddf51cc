/* The client's retry logic: it gets each call to the active node and back, a write at most once.
 * A second router can take the reads to the nearest node instead.
 *
 * It does no I/O and reads no clock. The router_on_* functions record events; router_step takes the
 * time and says what to do. Equal inputs give equal outputs.
 *
 * The router talks to one node at a time, over a link: a stream, or something that acts like one.
 * (1) A link starts with a Status request, and carries nothing else until that is answered. So a
 *     write is in doubt only if it went to a node that was there and looked able to serve.
 * (2) Calls are sent in the order in which they came, and again in that order on the next link.
 * (3) A write keeps its sequence for as long as its session lasts. It moves to another session
 *     only if it is sure not to have run.
 * (4) A node that refuses a request for overload refuses all later ones on that link. The router
 *     awaits the earlier ones, and starts a new link once the delay has passed. */
#ifndef CLIENT_ROUTER_H
#define CLIENT_ROUTER_H

#include "cairn.h"
#include "client/locator.h"
#include "client/wire.h"

struct router_options {
    const struct endpoint_list *endpoints;
    uint64_t seed;
    /* The link may reorder requests, so only one write may be on it at a time. */
    bool unordered;
    /* It gets only reads, and sends them to the nearest node, or by choice to `preferred`. */
    bool reads_nearest;
    int preferred; /* A node, or NO_NODE. */
};

/* Do these in order. Everything is borrowed until the router is next called, except that the
 * outcomes of finished calls last until the next step that finishes any. */
struct router_work {
    bool close_link;       /* And report nothing more of it. */
    const char *open_link; /* To this address, unless it is NULL. */
    struct batch batch;    /* To send on the link, unless it is empty. */
    node_set probes;       /* Ask these nodes for their status. */
    struct call *finished; /* A list of calls, which are the caller's again. */

    uint64_t step_at_ms; /* Step again by then, if no event comes first. UINT64_MAX for never. */
    bool eager;          /* A new call would be acted on at once; if not, it can wait for a step. */
};

struct router;

struct router *router_create(const struct router_options *options);

/* No call may be left in it. */
void router_destroy(struct router *router);

/* Takes a read or a write. Deadlines must not fall from one call to the next. */
void router_on_call(struct router *router, struct call *call);

/* A reply came on the link. It must last as long as the outcome of the call that it finishes. */
void router_on_reply(struct router *router, Pb__Reply *reply);

/* The link failed, or could not be opened. */
void router_on_link_broken(struct router *router, const struct outcome *why);

/* The link should be replaced, once what is on it has been answered. */
void router_on_link_aged(struct router *router);

void router_on_probe(struct router *router, size_t node, const struct outcome *outcome,
                     uint64_t round_trip_us);

/* No call is left and none will come. Ends the session if that is quick; see router_is_closed. */
void router_on_close(struct router *router, uint64_t now_ms);

void router_step(struct router *router, uint64_t now_ms, struct router_work *work);

bool router_is_closed(const struct router *router);

/* The endpoints and every address learnt since. A node is an index here. */
const struct endpoint_list *router_addresses(const struct router *router);

/* Adds to `batches`, `resends`, `failovers`, `sessions` and `standby_reads`. */
void router_add_statistics(const struct router *router, struct cairn_statistics *statistics);

#endif
