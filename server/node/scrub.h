/* The scrub: reading all that a node keeps, to find damage while there is still a sound copy. Rows
 * that fail raise the host's fault. A segment or an image that fails is given up, and a checkpoint
 * makes up for it. The small records are simply written again. */
#ifndef SERVER_NODE_SCRUB_H
#define SERVER_NODE_SCRUB_H

#include "server/editlog/inspection.h"
#include "server/node/storage.h"

enum scrub_phase {
    SCRUB_IDLE,
    SCRUB_ROWS,
    SCRUB_LOG,
    SCRUB_OLDER_IMAGE,
    SCRUB_NEWEST_IMAGE,
};

struct scrub {
    struct storage *storage;
    enum scrub_phase phase;
    uint64_t next_ms;
    uint64_t finished_count;
    uint64_t awaited_count; /* Until that many have finished, it does not rest. */
    uint64_t rows;          /* That the last one read. */
    struct sweep sweep;
    struct log_inspection log_inspection;
};

void scrub_init(struct scrub *scrub, struct storage *storage, int self);

/* Its jobs must not be running. */
void scrub_stop(struct scrub *scrub);

/* Starts one at `txid`, which is as for store_pin, if one is due. */
void scrub_start_if_due(struct scrub *scrub, uint64_t txid);
void scrub_step(struct scrub *scrub);

/* Has the one that is under way, if any, finish at full speed. */
void scrub_hurry(struct scrub *scrub);

/* Asks for a whole one at full speed, and returns what `finished_count` will be after it. */
uint64_t scrub_demand(struct scrub *scrub);

#endif
