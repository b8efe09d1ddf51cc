/* The figures by which a node's health is judged, for `cairn admin doctor` and the metrics. */
#ifndef SERVER_NODE_VITALS_H
#define SERVER_NODE_VITALS_H

#include "server/node/node.h"

struct vitals {
    struct timings syncs, recent_syncs; /* Of the log: all, and those of the last minute or two. */
    bool is_stalled;
    struct disk_space disk;
    uint64_t checkpoint_time_ms; /* Of the newest image, on the wall clock; 0 if there is none. */
    uint64_t unimaged_bytes;     /* Of log, since that. */
    bool checkpoint_is_overdue;
    uint64_t certificate_expires_ms;
};

struct vitals node_vitals(const struct node *node);

/* Call each turn. */
void vitals_step(struct node *node);

#endif
