/* Which of a server's reports call for the fence command. No I/O and no clock.
 *
 * Fencing may cut a host's power, so it is for an active that has only just been replaced against
 * its will. One that hands over has already stepped down, and is needed for the majority. */
#ifndef SERVER_FAILOVER_TAKEOVER_H
#define SERVER_FAILOVER_TAKEOVER_H

#include <stdbool.h>

#include "peer.pb-c.h"

/* After a gap of this long in the reports, those of the next second may be old ones. */
#define TAKEOVER_STALE_MS 10000
#define TAKEOVER_BACKLOG_MS 1000

/* Starts as all zeros. */
struct takeovers {
    uint64_t reported_ms; /* 0 before the first report. */
    uint64_t fresh_from_ms;
    uint64_t active_epoch; /* The latest in which the server was seen active. */
};

/* Call with every report from the server of the node `id`. If true, its predecessor is sound. */
bool takeover_calls_for_fence(struct takeovers *takeovers, uint64_t now_ms, const char *id,
                              const Peer__Message *message);

#endif
