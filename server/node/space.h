/* Whether a node's disk is full. It counts as that before a write has to fail, so that the log's
 * last segment keeps room for what reads still need: a new epoch's first batch. */
#ifndef SERVER_NODE_SPACE_H
#define SERVER_NODE_SPACE_H

#include "server/node/storage.h"

/* All zeros to begin with. */
struct space {
    bool is_full;
    struct disk_space disk; /* At the last look. */
    uint64_t next_look_ms;
};

/* Logs when that starts and ends. Call it often. */
bool space_step(struct space *space, const struct storage *storage, uint64_t now_ms);

#endif
