/* Noticing a disk that neither finishes a write nor fails it. Heartbeats need no disk, so nothing
 * else would. */
#ifndef SERVER_NODE_WATCHDOG_H
#define SERVER_NODE_WATCHDOG_H

#include "server/node/storage.h"

/* Saturation makes a sync or a flush take some hundreds of milliseconds. */
#define STALL_MS 5000

struct watch {
    uint64_t txid;     /* That the work has reached. */
    uint64_t since_ms; /* When it was first seen waiting to get further; 0 while it is idle. */
    bool is_stalled;
};

/* All zeros is a new one. */
struct watchdog {
    struct watch log, flush;
};

/* Is a sync of the log, or a flush, stalled? Logs when that starts and ends. Call it often. */
bool watchdog_step(struct watchdog *watchdog, const struct storage *storage, uint64_t now_ms);

#endif
