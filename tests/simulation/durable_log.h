/* The edit log that a disk would hold after the worst power cut. It is read here from the format
 * alone, so that a fault in the product's recovery cannot hide one in its writing. */
#ifndef TESTS_SIMULATION_DURABLE_LOG_H
#define TESTS_SIMULATION_DURABLE_LOG_H

#include "server/position.h"
#include "tests/simulation/disk.h"

/* Does a batch end at this txid and epoch, or has the log dropped its start beyond there? */
bool durable_log_holds(struct disk *disk, struct position position);

struct position durable_log_last(struct disk *disk);

struct spot {
    char path[32];
    struct disk_file *file;
    uint64_t offset;
    uint64_t txid; /* Of the frame; UINT64_MAX for the header. */
};

/* Picks a byte of a frame up to `txid`, or of its segment's header. It leaves out the last frames,
 * which nothing durable calls synced: damage to those cannot be told from a torn write. */
bool durable_log_pick_spot(struct disk *disk, uint64_t txid, bool may_be_header, struct spot *spot);

#endif
