/* Which node is best to read from, judged by the answers to Status probes. Part of the router: no
 * I/O and no clock. An event happens at the time of the last step.
 *
 * A node in good standing comes before one that failed, lags or is shunned; then the preferred node
 * comes first, and then the shortest round trip. */
#ifndef CLIENT_RANKING_H
#define CLIENT_RANKING_H

#include "client/endpoint.h"
#include "proto/protocol.h"

/* Delays only add to a round trip, so the least of several is the truest. */
#define ROUND_TRIP_SAMPLES 8

struct rank {
    uint64_t round_trips_us[ROUND_TRIP_SAMPLES];
    uint64_t samples; /* Ever taken. */
    bool failing;     /* Until a probe finds it able to serve. */

    bool asked; /* A probe is unanswered. The next two are of that probe. */
    uint64_t asked_at_ms;
    uint64_t due_txid; /* Some node had applied this by then. One that answers with less lags. */

    uint64_t shunned_until_ms;
    uint64_t shun_ms; /* Doubles with each failure that follows soon on the last. */
};

struct ranking {
    struct rank nodes[MAX_ENDPOINTS];
    int preferred;
    uint64_t newest_txid;
    uint64_t now_ms;
    uint64_t next_survey_ms;
    uint64_t surveys;
};

/* `preferred` may be NO_NODE. */
void ranking_init(struct ranking *ranking, int preferred);

/* Takes the time. Returns true if every node should be probed now. */
bool ranking_step(struct ranking *ranking, uint64_t now_ms);

void ranking_on_asked(struct ranking *ranking, size_t node);

/* `status` is NULL if the probe failed. */
void ranking_on_answer(struct ranking *ranking, size_t node, const Pb__NodeStatus *status,
                       uint64_t round_trip_us);

/* The node has failed a read. It ranks low for a while. */
void ranking_shun(struct ranking *ranking, size_t node);

/* `nodes` must not be empty. */
size_t ranking_best(const struct ranking *ranking, node_set nodes);

/* Which of `nodes` to leave `current` for; NO_NODE to stay. A node that answers reads is left for a
 * clearly better one. One that is `silent` may be at work on a long read, so it is left, and
 * shunned, only if it is frozen or failing while another is well. */
int ranking_replace(struct ranking *ranking, size_t current, node_set nodes, bool silent);

#endif
