/* Replicas in memory, in the order of their blocks' ids.
 *
 * It is a tree of three levels whose leaves are cut to fit, and packed. So a replica takes 24 bytes
 * and a small share of a leaf however the map has grown or shrunk, and no change moves more than a
 * few kilobytes. A block's replicas lie side by side in one leaf. */
#ifndef SERVER_DATANODES_REPLICA_MAP_H
#define SERVER_DATANODES_REPLICA_MAP_H

#include <stdint.h>

#include "server/datanodes/shelf.h"

#define MAP_SHELVES 20
#define STAMP_BITS 56
#define LENGTH_BITS 42
#define TAG_BITS 22
#define LARGEST(bits) (((uint64_t)1 << (bits)) - 1)

/* The first five numbers are Hadoop's. */
enum replica_state {
    STATE_FINALIZED,
    STATE_BEING_WRITTEN,
    STATE_AWAITING_RECOVERY,
    STATE_UNDER_RECOVERY,
    STATE_TEMPORARY,
    STATE_EXPECTED,
};

struct held {
    uint64_t block_id;
    uint64_t stamp : STAMP_BITS;
    uint64_t state : 3;
    uint64_t is_bad : 1;
    uint64_t is_condemned : 1;
    uint64_t is_released : 1; /* This cluster is known to have let go of the block. */
    uint64_t is_doubted : 1;  /* It waits for an operator's agreement. */
    uint64_t length : LENGTH_BITS;
    uint64_t tag : TAG_BITS; /* Where it is: see tags.h. */
};

struct replica_map {
    struct map_branch *branches;
    size_t branch_count, branch_capacity;
    uint64_t count, block_count;
    struct shelf shelves[MAP_SHELVES]; /* For leaves, by their size. */
};

/* The replicas of one block. It lasts until the map is changed by other means. */
struct run {
    uint64_t block_id;
    struct held *items; /* Never NULL. */
    size_t count;
    size_t branch, leaf, offset;
};

void replica_map_init(struct replica_map *map);
void replica_map_free(struct replica_map *map);

/* It leaves out the unused end of each shelf. */
size_t replica_map_bytes(const struct replica_map *map);

/* It may be empty. */
struct run replica_map_find(const struct replica_map *map, uint64_t block_id);

/* Starts to bring the block's leaf into the cache. */
void replica_map_prefetch(const struct replica_map *map, uint64_t block_id);

/* Finds the first block whose id is not below `from_id`. */
bool replica_map_seek(const struct replica_map *map, uint64_t from_id, struct run *run);

/* Adds one to the end of the run, all zeros but for its id. */
struct held *replica_map_add(struct replica_map *map, struct run *run);

/* Those after it move down. */
void replica_map_remove(struct replica_map *map, struct run *run, size_t index);

#endif
