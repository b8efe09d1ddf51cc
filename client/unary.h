/* Requests as unary gRPC calls, over the pool's connections. */
#ifndef CLIENT_UNARY_H
#define CLIENT_UNARY_H

#include "client/pool.h"
#include "client/settings.h"
#include "client/wire.h"

struct unary_answer {
    uint64_t id;            /* The request's. */
    Pb__Reply *reply;       /* As the stream would have put it; NULL if the node gave none. */
    struct outcome outcome; /* What the reply says, or why there is none. */
    uint64_t round_trip_us; /* Until the answer was seen, with any time that connecting took. */
};

/* What `answer` points to lives in the set's arena. */
typedef void unary_answer_fn(void *context, const struct unary_answer *answer);

/* The headers that say who calls, and whether a standby may answer. Returns how many it set. */
size_t unary_caller_headers(struct rpc_header headers[2], const char *user, bool standby);

/* Calls that are cancelled together. */
struct unary_set {
    struct pool *pool;
    struct arena *arena;
    const struct settings *settings;
    unary_answer_fn *on_answer; /* Runs in rpc_loop_poll or unary_start_queued. */

    struct unary_call *queued; /* For want of a connection, and at most the client's timeout. */
    struct unary_call *running;
};

/* Starts a call for each request. All is copied. The timeout runs from when the call has a
 * connection, so that a frozen node cannot use up the time of those that are asked after it. */
void unary_send(struct unary_set *set, const char *address, const struct batch *batch,
                uint64_t timeout_ms, uint64_t now_ms, void *context);

/* Starts the queued calls that now have a connection, and fails those that are out of time. */
void unary_start_queued(struct unary_set *set, uint64_t now_ms);

/* No callback follows for the calls that were in the set. */
void unary_cancel_all(struct unary_set *set);

/* Why a call that is not OK failed, in the node's own words if it gave any. Lives in `arena`. */
struct outcome outcome_of_failed_call(const struct rpc_status *status, struct arena *arena);

/* Why gRPC ended a call or a stream, borrowing from `status`. */
struct outcome outcome_of_rpc_failure(const struct rpc_status *status);

#endif
